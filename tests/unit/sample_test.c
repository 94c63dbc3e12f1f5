/* A sample's tagged parts, and back ends that deliver several samples for one NMI. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "arch/x86/tsc.h"
#include "drivers/pmc/backend.h"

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

/* pmc.c links to this, but nothing here calls it. */
uint64_t tsc_from_ns(uint64_t ns)
{
	return ns;
}

static unsigned buffered;

static bool next_sample(struct pmc *pmc, unsigned *slot, struct sample *sample)
{
	if (!buffered)
		return false;
	*slot = buffered--;
	add_part(sample, PART_OTHER, 1, *slot);
	return true;
}

static void test_a_back_end_delivers_each_buffered_sample_once(void **state)
{
	static const struct pmc_backend plain, buffering = {.next_sample = next_sample};
	static struct pmc pmc = {.active = {[UNIT_TIMER] = &plain, [UNIT_COUNTERS] = &buffering}};
	uint64_t room[SAMPLE_MAX_SIZE / 8];
	struct sample *sample = (void *)room;
	unsigned slot;

	for (unsigned expected = buffered = 3; expected; expected--) {
		assert_true(pmc_next_sample(&pmc, &slot, sample));
		assert_int_equal(slot, expected);
		assert_int_equal(sample_size(sample), 40 + 8 + 16);
		assert_int_equal(sample_find_part(sample, PART_OTHER)->payload[0], expected);
	}
	assert_false(pmc_next_sample(&pmc, &slot, sample));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_parts_are_found_by_kind_after_the_chain_has_grown),
		cmocka_unit_test(test_a_back_end_delivers_each_buffered_sample_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
