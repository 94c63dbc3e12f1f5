/* Logs that are made by hand, and what the reports must say of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "tests/unit/log_builder.h"

#include <cmocka.h>

#define NAMES(...)   ((const char *const[]){__VA_ARGS__, NULL})
#define OPTIONS(...) ((struct profile_options){__VA_ARGS__})
#define TEST(name)   static void name(__attribute__((unused)) void **state)

#define expect_folded(expected, ...) \
	assert_string_equal(log_report("folded", OPTIONS(.root = NULL, __VA_ARGS__)), expected)

enum {
	MAIN = 0x1000,
	WORK = 0x1100,
	LEAF = 0x1200
};

static void expect_text(const char *format, const char *part)
{
	const char *text = log_report(format, OPTIONS(0));

	if (!strstr(text, part))
		fail_msg("expected \"%s\" in:\n%s", part, text);
}

static void start_program(void)
{
	log_start();
	log_image(LOG_PID, MAIN, "/app", NAMES("main", "work", "leaf"));
}

static void log_end(enum chain_end end)
{
	log_note(NOTE_SAMPLE, &(struct note_sample){.end = end}, sizeof(struct note_sample));
}

TEST(a_call_in_the_last_byte_belongs_to_its_function)
{
	start_program();
	LOG_SAMPLE(LOG_PID, LEAF, WORK - 1);
	expect_folded("main;leaf 1\n");
}

TEST(recursion_counts_once_in_a_total)
{
	start_program();
	LOG_SAMPLE(LOG_PID, LEAF, WORK, WORK, MAIN);
	LOG_SAMPLE(LOG_PID, WORK, WORK, MAIN);
	LOG_SAMPLE(LOG_PID, MAIN);
	LOG_SAMPLE(LOG_PID, MAIN + 1);
	expect_text(
		"top",
		" 50.00% 100.00%         2  app    main\n 25.00%  50.00%         1  app    work\n");
}

TEST(an_address_means_what_was_mapped_at_the_time)
{
	struct pmclog_map_out middle = {.pid = LOG_PID, .start = WORK, .end = LEAF};

	start_program();
	LOG_SAMPLE(LOG_PID, WORK, MAIN);
	log_record(PMCLOG_MAP_OUT, &middle, sizeof(middle), NULL);
	LOG_SAMPLE(LOG_PID, WORK, MAIN);
	log_image(LOG_PID, WORK, "/plugin", NAMES("plugged"));
	LOG_SAMPLE(LOG_PID, WORK, MAIN);
	LOG_SAMPLE(LOG_PID, LEAF, MAIN);
	LOG_SAMPLE(LOG_PID + 1, LEAF);
	expect_folded("0x1200 1\nmain;0x1100 1\nmain;leaf 1\nmain;plugged 1\nmain;work 1\n");
}

TEST(processes_share_the_row_of_an_unknown_address)
{
	start_program();
	LOG_SAMPLE(LOG_PID, 0x9000);
	LOG_SAMPLE(LOG_PID + 1, 0x9000);
	expect_text("top", "100.00% 100.00%         2  [unknown]  0x9000\n");
}

TEST(exec_keeps_only_the_images_just_before_it)
{
	struct pmclog_exec exec = {.pid = LOG_PID};

	start_program();
	log_record(PMCLOG_PROCEXEC, &exec, sizeof(exec), "/app");
	LOG_SAMPLE(LOG_PID, MAIN);
	log_image(LOG_PID, 0x5000, "/next", NAMES("next"));
	log_record(PMCLOG_PROCEXEC, &exec, sizeof(exec), "/next");
	LOG_SAMPLE(LOG_PID, MAIN);
	LOG_SAMPLE(LOG_PID, 0x5000);
	expect_folded("0x1000 1\nmain 1\nnext 1\n");
}

TEST(the_kernel_is_in_every_process)
{
	start_program();
	log_image(PMCLOG_KERNEL_PID, 0xffffffff80000000, "/kernel", NAMES("fault"));
	LOG_SAMPLE(LOG_PID, 0xffffffff80000000, MAIN);
	expect_folded("main;fault 1\n");
}

TEST(shares_follow_the_period_of_each_cpu)
{
	start_program();
	log_note(NOTE_PERIOD, &(struct note_period){LOG_ID, 1, 300}, sizeof(struct note_period));
	for (int i = 0; i < 4; i++) {
		log_chain(LOG_ID, LOG_PID, 0, (uint64_t[]){MAIN}, 1);
		log_chain(LOG_ID, LOG_PID, 1, (uint64_t[]){WORK}, 1);
	}
	expect_text("top", "8 of cycles, one in 200, 1,600 in all");
	expect_text("top", " 75.00%  75.00%         4  app    work");
	expect_folded("main 2\nwork 6\n");
}

TEST(chain_ends_are_counted_and_cuts_marked)
{
	start_program();
	log_end(CHAIN_CUT);
	LOG_SAMPLE(LOG_PID, LEAF, WORK);
	LOG_SAMPLE(LOG_PID, LEAF, WORK);
	log_end(CHAIN_NOT_CODE);
	LOG_SAMPLE(LOG_PID, LEAF, WORK);
	expect_folded("[cut];work;leaf 1\nwork;leaf 2\n");
	expect_text("top",
		    "33.33% complete; 1 cut at 512 frames; 1 ended at an address that is not code");
}

TEST(losses_keep_their_causes)
{
	struct note_trailer trailer = {.end = RUN_TIMED_OUT,
				       .lost = {[LOSS_RING_FULL] = 7, [LOSS_CAUSES - 1] = 2}};
	struct note_link_loss link = {.samples = 5, .gaps = 1};

	start_program();
	LOG_SAMPLE(LOG_PID, MAIN);
	expect_text("top", "Warning: incomplete");
	expect_text("json", "\"complete\":false");
	log_note(NOTE_LINK_LOSS, &link, sizeof(link));
	log_note(NOTE_TRAILER, &trailer, sizeof(trailer));
	log_note(NOTE_LINK_LOSS, &link, sizeof(link));
	expect_text("top", "7 to a full ring; 10 on the serial link; 2 to other causes; 2 gaps");
	expect_text("svg", "stopped at the time limit");
	expect_text("json", "\"complete\":true");
}

TEST(filters_choose_samples)
{
	static const char region[] = "\3\0\0\0hot";
	struct pmclog_process name = {.pid = LOG_PID + 1, .name = "child"};
	uint32_t *list = NULL;

	start_program();
	log_image(LOG_PID + 1, MAIN, "/child", NAMES("child"));
	log_record(PMCLOG_PROC_CREATE, &name, sizeof(name), NULL);
	log_note(NOTE_REGION, region, sizeof(region));
	LOG_SAMPLE(LOG_PID, MAIN);
	log_set_time(2 * NS_PER_SECOND);
	log_note(NOTE_SCOPE, &(struct note_scope){LOG_PID, 3, 1}, sizeof(struct note_scope));
	LOG_SAMPLE(LOG_PID, WORK, MAIN);
	log_chain(LOG_ID, LOG_PID + 1, LOG_PID + 1, (uint64_t[]){MAIN}, 1);
	log_note(NOTE_SCOPE, &(struct note_scope){LOG_PID, 3, 0}, sizeof(struct note_scope));
	log_set_time(4 * NS_PER_SECOND);
	LOG_SAMPLE(LOG_PID, LEAF, WORK, MAIN);
	arrput(list, LOG_PID + 1);

	expect_folded("child 1\n", .filter.pids = list);
	expect_folded("child 1\n", .filter.tids = list);
	expect_folded("child 1\n", .filter.cpus = list);
	expect_folded("child 1\n", .filter.command = "child");
	expect_folded("main;work 1\n", .filter.region = "hot");
	expect_folded("main;work 1\nmain;work;leaf 1\n", .filter.function = "work");
	expect_folded("child 1\nmain;work 1\n", .filter.from = 1, .filter.to = 3);
	arrfree(list);
}

TEST(the_first_event_with_samples_is_the_default)
{
	start_program();
	log_event(LOG_ID + 1, "branches", 10);
	log_chain(LOG_ID + 1, LOG_PID, 0, (uint64_t[]){WORK}, 1);
	expect_folded("work 1\n");
	LOG_SAMPLE(LOG_PID, MAIN);
	expect_folded("main 1\n");
	expect_text("top", "1 of branches");
}

static void log_branches(uint16_t flags, uint16_t cycles)
{
	struct {
		uint16_t end, branch_count;
		struct branch branches[2];
	} sample = {
		CHAIN_COMPLETE,
		2,
		{{WORK + 0x20, LEAF, cycles, flags, 0}, {MAIN + 4, WORK, 1, BRANCH_PREDICTED, 0}}};

	log_note(NOTE_SAMPLE, &sample, sizeof(sample));
	LOG_SAMPLE(LOG_PID, LEAF);
}

TEST(branches_show_mispredicts_and_blocks_cycles)
{
	static const char emulated[] = "clock=instructions";

	start_program();
	log_branches(BRANCH_MISPREDICTED, 30);
	for (int i = 0; i < 3; i++)
		log_branches(BRANCH_PREDICTED, 10);
	expect_text("branches", " 50.00%          4     25.00%  work+0x20  leaf\n");
	expect_text("blocks", "100.00%          4       15.0  work  work+0x20\n");
	log_note(NOTE_ABOUT, emulated, sizeof(emulated));
	expect_text("branches", " 50.00%          4  work+0x20  leaf\n");
	expect_text("blocks", "100.00%          4  work  work+0x20\n");
}

TEST(the_timeline_names_each_phase)
{
	start_program();
	for (uint64_t i = 0; i < 20; i++) {
		log_set_time(i * NS_PER_SECOND / 10);
		LOG_SAMPLE(LOG_PID, i < 12 ? WORK : LEAF);
	}
	expect_text("timeline",
		    " 0        10          1,000  ########################  100% work\n");
	expect_text("timeline",
		    " 1        10          1,000  ########################   80% leaf\n");
}

TEST(a_timeline_of_one_function_still_looks_at_callers)
{
	start_program();
	LOG_SAMPLE(LOG_PID, LEAF, MAIN);
	LOG_SAMPLE(LOG_PID, LEAF, WORK, MAIN);
	assert_non_null(strstr(log_report("timeline", OPTIONS(.filter.function = "work")),
			       "Samples: 1 of"));
}

/* Enough chains to make the cache grow, and enough changes of mapping to make it start again. */
TEST(many_chains_and_mappings_keep_their_counts)
{
	start_program();
	for (uint64_t round = 0; round < 40; round++) {
		log_image(LOG_PID, LEAF, round % 2 ? "/odd" : "/even",
			  round % 2 ? NAMES("odd") : NAMES("even"));
		for (uint64_t i = 0; i < (round == 20 ? 3000 : 300); i++)
			LOG_SAMPLE(LOG_PID, LEAF + i % 0x100, MAIN + i / 0x100);
	}
	expect_folded("main;even 8700\nmain;odd 6000\n");
}

TEST(names_are_demangled)
{
	log_start();
	log_image(LOG_PID, MAIN, "/app",
		  NAMES("_ZN5space5Thing3runEi", "_ZN4core3fmt5write17h0123456789abcdefE",
			"_RNvCs1234_7mycrate4main", "_Znwm@plt", "memcpy@@GLIBC_2.14"));
	LOG_SAMPLE(LOG_PID, 0x1400, 0x1300, 0x1200, 0x1100, 0x1000);
	expect_folded(
		"space::Thing::run;core::fmt::write;mycrate::main;operator new@plt;memcpy 1\n");
}

TEST(long_template_arguments_are_cut)
{
	log_start();
	log_image(LOG_PID, MAIN, "/app",
		  NAMES("_ZNSt6vectorIiSaIiEE9push_backERKi", "_ZN3BoxIiElsEi",
			"_ZlsI26AnArgumentWithAVeryLongTagEvT_"));
	LOG_SAMPLE(LOG_PID, LEAF, WORK, MAIN);
	expect_folded("std::vector<...>::push_back;Box<int>::operator<<;operator<< <...> 1\n");
	expect_folded("std::vector<int, std::allocator<int> >::push_back(int "
		      "const&);Box<int>::operator<<(int);"
		      "operator<< <AnArgumentWithAVeryLongTag>(AnArgumentWithAVeryLongTag) 1\n",
		      .full_names = true);
}

TEST(names_stay_text)
{
	log_start();
	log_image(LOG_PID, MAIN, "/\033[2J", NAMES("</script>;\"&\n\033\xff\xc2\x9b\xc3\xa9"));
	LOG_SAMPLE(LOG_PID, MAIN);
	expect_folded("</script>:\"&\\x0a\\x1b\\xff\\xc2\\x9b\xc3\xa9 1\n");
	expect_text("svg", "&#60;/script&#62;;\"&#38;\\x0a");
	expect_text("html", "\\u003c/script>;\\\"&");
	for (const struct format *format = formats; format->name; format++)
		if (log_suits(format) && !(format->flags & FORMAT_BINARY))
			assert_null(strpbrk(log_report(format->name, OPTIONS(0)), "\033\xff\x9b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_call_in_the_last_byte_belongs_to_its_function),
		cmocka_unit_test(recursion_counts_once_in_a_total),
		cmocka_unit_test(an_address_means_what_was_mapped_at_the_time),
		cmocka_unit_test(processes_share_the_row_of_an_unknown_address),
		cmocka_unit_test(exec_keeps_only_the_images_just_before_it),
		cmocka_unit_test(the_kernel_is_in_every_process),
		cmocka_unit_test(shares_follow_the_period_of_each_cpu),
		cmocka_unit_test(chain_ends_are_counted_and_cuts_marked),
		cmocka_unit_test(losses_keep_their_causes),
		cmocka_unit_test(filters_choose_samples),
		cmocka_unit_test(the_first_event_with_samples_is_the_default),
		cmocka_unit_test(branches_show_mispredicts_and_blocks_cycles),
		cmocka_unit_test(the_timeline_names_each_phase),
		cmocka_unit_test(a_timeline_of_one_function_still_looks_at_callers),
		cmocka_unit_test(many_chains_and_mappings_keep_their_counts),
		cmocka_unit_test(names_are_demangled),
		cmocka_unit_test(long_template_arguments_are_cut),
		cmocka_unit_test(names_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
