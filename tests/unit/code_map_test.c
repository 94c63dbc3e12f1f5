/* The map of code against a plain array, which says for each page what lies there. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "kernel/mm/memory.h"
#include "kernel/profile/code_map.h"
#include "kernel/profile/profile.h"

#define PAGES 600

static struct code_map map;
static uint64_t biases[PAGES];         /* 0 where there is no code */
static uint64_t first_busy, last_busy; /* the pages that are being changed */

static void check_pages(void)
{
	for (uint64_t page = 0; page < PAGES; page++) {
		const struct unwind_code *code = code_map_search(&map, page * PAGE_SIZE + page);

		if (page < first_busy || page > last_busy)
			assert_int_equal(code ? code->bias : 0, biases[page]);
	}
}

/* This is called in the middle of a change, so it searches the map as an NMI handler might. */
void *heap_alloc(size_t size)
{
	check_pages();
	return test_calloc(1, size);
}

void heap_free(void *block)
{
	test_free(block);
}

static void change(uint64_t first, uint64_t last, uint64_t bias)
{
	struct code code = {.start = first * PAGE_SIZE,
			    .end = (last + 1) * PAGE_SIZE,
			    .path = "/lib",
			    .bias = bias};
	struct code_range *removed = NULL;

	first_busy = first;
	last_busy = last;
	assert_true(code_map_remove(&map, code.start, code.end, &removed));
	code_ranges_free(removed);
	if (bias)
		assert_true(code_map_add(&map, &code, NULL));
	for (uint64_t page = first; page <= last; page++)
		biases[page] = bias;
	first_busy = PAGES;
}

static void check_listing(void)
{
	uint64_t unlisted = 0;

	for (uint64_t page = 0; page < PAGES; page++)
		unlisted += biases[page] ? PAGE_SIZE : 0;
	FOR_EACH_CODE(code, &map, 0, UINT64_MAX) {
		assert_string_equal(code->path, "/lib");
		unlisted -= code->end - code->start;
	}
	assert_int_equal(unlisted, 0);
}

static void test_random_changes(void **state)
{
	uint64_t seed = 1;

	for (uint64_t round = 1; round <= 1500; round++) {
		uint64_t first = random_next(&seed) % PAGES, size = random_next(&seed) % 12;

		change(first, min_u64(first + size, PAGES - 1), round % 3 ? round : 0);
		check_pages();
		check_listing();
	}
	assert_null(code_map_search(&map, UINT64_MAX));
	code_map_clear(&map);
	assert_null(code_map_from(&map, 0));
	(void)state;
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(test_random_changes)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
