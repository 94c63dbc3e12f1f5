/* Made-up loads and stores, and what the memory and sharing reports must say of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "tests/unit/log_builder.h"
#include "tools/report/profile/memory.h"
#include "tools/report/symbols/saved.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define PERIOD 100 /* of log_start's event */
#define HITM   (ACCESS_LOAD | ACCESS_MODIFIED)

enum {
	MAIN = 0x1000,
	WORK = 0x1100,
	MALLOC = 0x1200,
	TABLE = 0x4000, /* 4 KiB */
	LEFT = 0x5000,  /* 8 bytes, like the next */
	RIGHT = 0x5008,
	REGION = 0x100000,
	REGION_SIZE = 0x10000,
};

static void append(void *context, const struct pmclog_header *record)
{
	(void)context;
	log_bytes(record, record->length);
}

static void start_program(void)
{
	const struct symbol all[] = {
		{.start = TABLE - MAIN, .end = LEFT - MAIN, .name = "table"},
		{.start = LEFT - MAIN, .end = RIGHT - MAIN, .name = "left"},
		{.start = RIGHT - MAIN, .end = RIGHT + 8 - MAIN, .name = "right"}};
	struct image image = {.id = {NOTE_MAX_BUILD_ID, "/app"}};
	struct symbol *variables = NULL;

	log_start();
	log_image(LOG_PID, MAIN, "/app", (const char *const[]){"main", "work", "malloc", NULL});
	memcpy(arraddnptr(variables, COUNT_OF(all)), all, sizeof(all));
	saved_write_variables(&image, variables, 0, append, NULL);
	arrfree(variables);
}

/* Each thread has a CPU of its own. */
static void log_access(uint32_t pid, uint32_t tid, uint64_t code, struct access access, int count)
{
	union {
		struct pmclog_callchain chain;
		char room[sizeof(struct pmclog_callchain) + sizeof(code)];
	} record = {.chain = {.pid = pid,
			      .tid = tid,
			      .id = LOG_ID,
			      .flags = tid << PMCLOG_CHAIN_CPU_SHIFT}};

	record.chain.frames[0] = code;
	while (count--) {
		log_note(NOTE_ACCESS, &access, sizeof(access));
		log_record(PMCLOG_CALLCHAIN, &record, sizeof(record), NULL);
	}
}

static void log_load_from(uint32_t pid, uint64_t address, uint32_t latency)
{
	log_access(pid, pid, WORK, (struct access){address, latency, SOURCE_DRAM, ACCESS_LOAD, 0},
		   1);
}

static void log_reads(uint32_t tid, uint64_t address, uint16_t size, int count)
{
	log_access(LOG_PID, tid, WORK, (struct access){address, 80, SOURCE_PEER, HITM, size},
		   count);
}

static void log_writes(uint32_t tid, uint64_t address, uint16_t size, int count)
{
	log_access(LOG_PID, tid, MAIN,
		   (struct access){address, 0, SOURCE_L1_MISS, ACCESS_STORE, size}, count);
}

#define LOG_MAPPING(process, at, ...)                                                              \
	log_note(NOTE_MAPPING,                                                                     \
		 &(struct note_mapping){                                                           \
			 .pid = (process), .start = (at), .end = (at) + REGION_SIZE, __VA_ARGS__}, \
		 sizeof(struct note_mapping))

/* `expected` is each row's name and latency past a hit, in order. */
static void expect_rows(const char *expected)
{
	struct profile *profile = log_load(log_size());
	struct memory_table table = profile_memory(profile, NO_INDEX);
	const char *text = "";

	ARRAY_FOREACH(row, table.rows)
		text = intern_format("%s%s=%d;", text, row->name,
				     (int)(row->tally.cycles / PERIOD));
	memory_table_free(&table);
	profile_free(profile);
	assert_string_equal(text, expected);
}

static void expect_lines(const char *expected)
{
	struct profile *profile = log_load(log_size());
	struct sharing_table table = profile_sharing(profile, NO_INDEX);
	const char *text = "";

	ARRAY_FOREACH(line, table.lines)
		text = intern_format("%s%s=%s;", text, line->name, verdict_names[line->verdict]);
	sharing_table_free(&table);
	profile_free(profile);
	assert_string_equal(text, expected);
}

TEST(rows_are_ranked_by_cycles_and_not_by_samples)
{
	start_program();
	log_access(LOG_PID, LOG_PID, MAIN, (struct access){LEFT, 4, SOURCE_L1, ACCESS_LOAD, 0},
		   100);
	log_load_from(LOG_PID, LEFT - 1, 205);
	log_load_from(LOG_PID, RIGHT, 55);
	LOG_SAMPLE(LOG_PID, WORK); /* has no access, and must not take the last one */
	log_load_from(LOG_PID, RIGHT + 8, 15);
	expect_rows("table=200;right=50;[unknown]=10;left=0;");
	assert_non_null(
		strstr(log_report("memory", (struct profile_options){0}),
		       " 76.92%       1       0     205     -  100%     -  table (4,096 B)\n"
		       " 76.92%       1       0     205     -  100%     -      work\n"));
}

TEST(an_address_belongs_to_what_was_mapped_at_the_time)
{
	start_program();
	LOG_MAPPING(LOG_PID, REGION, .kind = MAPPING_HEAP);
	log_load_from(LOG_PID, REGION, 305);
	log_record(PMCLOG_PROCFORK, &(struct pmclog_fork){.parent = LOG_PID, .child = 3},
		   sizeof(struct pmclog_fork), NULL);
	LOG_MAPPING(LOG_PID, REGION + 0x1000, .depth = 3, .callers = {MALLOC, WORK + 9, MAIN + 1});
	log_load_from(LOG_PID, REGION + 0x1000, 25);
	log_load_from(LOG_PID, REGION + 0xfff, 6);
	log_load_from(3, REGION + 0x1000, 15);
	expect_rows("[heap]=311;[allocated in work+0x8]=20;");
}

TEST(neighbours_that_different_threads_write_are_false_sharing)
{
	start_program();
	log_reads(2, LEFT, 0, 20);
	log_writes(2, LEFT, 0, 20);
	log_reads(3, RIGHT, 0, 20);
	log_writes(3, RIGHT, 0, 20);
	log_writes(4, RIGHT, 0, 1); /* as when the main thread sets it up */
	expect_lines("left, right=false;");
}

TEST(a_constant_beside_a_counter_is_false_sharing)
{
	start_program();
	log_writes(2, LEFT, 0, 20);
	log_reads(3, RIGHT, 0, 20);
	log_reads(4, RIGHT, 0, 20);
	expect_lines("left, right=false;");
}

TEST(overlapping_bytes_are_true_sharing)
{
	start_program();
	log_writes(2, TABLE, 8, 20);
	log_reads(3, TABLE + 4, 4, 20);
	expect_lines("table=true;");
	log_reads(4, TABLE + 8, 4, 20);
	expect_lines("table=mixed;");
}

TEST(a_constant_that_is_read_on_the_way_to_a_lock_is_true_sharing)
{
	start_program();
	for (uint32_t tid = 2; tid <= 3; tid++) {
		log_reads(tid, TABLE + 16, 0, 20);
		log_access(LOG_PID, tid, WORK,
			   (struct access){TABLE, 0, SOURCE_L1, ACCESS_STORE, 0}, 20);
	}
	expect_lines("table=true;");
}

TEST(stores_alone_show_a_line_only_if_two_cpus_miss_it)
{
	start_program();
	log_writes(2, TABLE, 0, 20);
	log_writes(3, TABLE + CACHE_LINE_SIZE, 0, 20);
	expect_lines("");
	log_writes(3, TABLE + CACHE_LINE_SIZE - 1, 0, 20);
	expect_lines("table=false;");
}

TEST(a_few_samples_get_no_verdict)
{
	start_program();
	log_reads(2, LEFT, 0, 1);
	log_writes(3, RIGHT, 0, 1);
	expect_lines("left, right=unknown;");
}

TEST(processes_share_lines_only_through_shared_mappings)
{
	struct access store = {REGION + 0x1000, 0, SOURCE_L1_MISS, ACCESS_STORE, 0};

	start_program();
	log_access(2, 2, MAIN, store, 10);
	log_access(3, 3, MAIN, store, 10);
	expect_lines("");
	start_program();
	LOG_MAPPING(2, REGION, .kind = MAPPING_FILE, .inode = 7);
	LOG_MAPPING(3, 2 * REGION, .kind = MAPPING_FILE, .inode = 7, .offset = 0x1000);
	log_access(2, 2, MAIN, store, 10);
	store.address = 2 * (uint64_t)REGION;
	log_access(3, 3, MAIN, store, 10);
	expect_lines("[shared]=true;");
}

TEST(random_notes_do_no_harm)
{
	static const char *const names[] = {"memory", "sharing", "json", "perf-data"};
	uint64_t seed = 1, words[sizeof(struct note_mapping) / sizeof(uint64_t) + 1];

	start_program();
	for (int i = 0; i < 2000; i++) {
		struct access access;

		for (size_t at = 0; at < COUNT_OF(words); at++)
			words[at] = random_next(&seed) >> random_next(&seed) % 64;
		((struct note_mapping *)words)->pid = LOG_PID;
		log_note(i % 50 ? NOTE_MAPPING : NOTE_VARIABLES, words, sizeof(words));
		memcpy(&access, words + 1, sizeof(access));
		log_access(LOG_PID, (uint32_t)i % 4, WORK, access, 1);
	}
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_true(*log_report(names[i], (struct profile_options){0}));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_are_ranked_by_cycles_and_not_by_samples),
		cmocka_unit_test(an_address_belongs_to_what_was_mapped_at_the_time),
		cmocka_unit_test(neighbours_that_different_threads_write_are_false_sharing),
		cmocka_unit_test(a_constant_beside_a_counter_is_false_sharing),
		cmocka_unit_test(overlapping_bytes_are_true_sharing),
		cmocka_unit_test(a_constant_that_is_read_on_the_way_to_a_lock_is_true_sharing),
		cmocka_unit_test(stores_alone_show_a_line_only_if_two_cpus_miss_it),
		cmocka_unit_test(a_few_samples_get_no_verdict),
		cmocka_unit_test(processes_share_lines_only_through_shared_mappings),
		cmocka_unit_test(random_notes_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
