/* The journal against a plain array, through enough threads that it has to compact itself. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "common/wire/journal.h"

#define THREADS 6000 /* more than there are buckets */

static struct journal journal;
static uint32_t numbers[THREADS]; /* 1 plus the number of the setting in force, or 0 */

static void check(void)
{
	uint32_t unlisted = 0, previous = 0;

	for (uint32_t tid = 0; tid < THREADS; tid++)
		unlisted += numbers[tid] != 0;
	assert_int_equal(journal.count, unlisted);
	journal_compact(&journal);
	for (uint32_t at = 0; at < journal.size; unlisted--) {
		const struct journal_entry *entry = journal_at(&journal, at);
		const struct pmclog_thread *thread =
			(const void *)((const char *)entry +
				       offsetof(struct journal_entry, record));

		assert_int_equal(entry->number + 1, numbers[thread->tid]);
		assert_true(entry->number >= previous);
		previous = entry->number;
		at += journal_entry_size(&entry->record);
	}
	assert_int_equal(unlisted, 0);
}

static void test_keeps_the_latest_name_of_each_live_thread(void **state)
{
	uint64_t seed = 1;

	for (unsigned round = 1; round <= 200000; round++) {
		bool exits = random_next(&seed) % 3 == 0;
		struct pmclog_thread record = {.tid = (uint32_t)(random_next(&seed) % THREADS)};

		record.header = pmclog_header(exits ? PMCLOG_THR_EXIT : PMCLOG_THR_CREATE,
					      sizeof(record), 0);
		numbers[record.tid] = journal_add(&journal, &record.header) ? journal.settings : 0;
		if (round % 20000 == 0)
			check();
	}
	assert_false(journal.overflowed);
	(void)state;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_keeps_the_latest_name_of_each_live_thread)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
