/* A sample's tagged parts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "common/sample.h"

#define PART_OTHER ((enum sample_part_kind)7)

static void add_part(struct sample *sample, enum sample_part_kind kind, size_t words,
		     uint64_t value)
{
	struct sample_part *part = sample_next_part(sample);

	for (size_t i = 0; i < words; i++)
		part->payload[i] = value + i;
	sample_add_part(sample, part, kind, words * sizeof(uint64_t));
}

static void test_parts_are_found_by_kind_after_the_chain_has_grown(void **state)
{
	uint64_t room[2][SAMPLE_MAX_SIZE / 8] = {0};
	struct sample *first = (void *)room[0], *second = (void *)room[1];

	first->depth = 1;
	assert_null(sample_find_part(first, PART_BRANCHES));
	add_part(first, PART_OTHER, 2, 0);
	assert_null(sample_find_part(first, PART_BRANCHES));
	add_part(first, PART_BRANCHES, 6, 200);
	second->depth = 5;
	sample_copy_parts(second, first);
	assert_int_equal(sample_size(second), 40 + 8 * (5 + 3 + 7));
	assert_int_equal(sample_part_size(sample_find_part(second, PART_OTHER)), 16);
	assert_int_equal(sample_part_size(sample_find_part(second, PART_BRANCHES)), 48);
	assert_int_equal(sample_find_part(second, PART_OTHER)->payload[1], 1);
	assert_int_equal(sample_find_part(second, PART_BRANCHES)->payload[5], 205);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_parts_are_found_by_kind_after_the_chain_has_grown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
