/* What `stat` makes of noisy counts from real hardware, which no emulated machine can give. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "tools/bareprof/counts/baseline.h"
#include "tools/bareprof/counts/compare.h"
#include "tools/bareprof/counts/counts.h"
#include "tools/bareprof/counts/series.h"

#define RUNS 5

struct measured {
	const char *name;
	uint64_t runs[RUNS];
};

/* Each run takes 2 ms at 3 GHz on a 2 GHz TSC, and sees one SMI. */
static json_t *document_of(const char *machine, const struct measured *events, uint32_t count)
{
	static const char about[] = "command=stat\0cpu=Some CPU\0pmu=Golden Cove: version 5";
	struct counts *counts = counts_open();
	struct pmclog_initialize start = {pmclog_header(PMCLOG_INITIALIZE, sizeof(start), 0),
					  .tsc_hz = 2000000000};

	counts_record(counts, &start.header);
	counts_note(counts, NOTE_ABOUT, about, sizeof(about));
	counts_note(counts, NOTE_ABOUT, machine, strlen(machine) + 1);
	for (uint32_t i = 0; i < RUNS * count; i++) {
		struct pmclog_allocate_named event = {
			pmclog_header(PMCLOG_PMCALLOCATEDYN, sizeof(event), 0), .id = i % count};
		struct note_count note = {event.id,
					  i / count,
					  NOTE_ALL,
					  NOTE_ALL,
					  events[event.id].runs[i / count],
					  .ticks = 4000000,
					  .actual_cycles = 300,
					  .reference_cycles = 200,
					  .smis = 1};

		snprintf(event.name, sizeof(event.name), "%s", events[event.id].name);
		counts_record(counts, &event.header);
		counts_note(counts, NOTE_COUNT, &note, sizeof(note));
	}
	return counts_close(counts);
}

static const struct measured mixed[] = {
	{"unhalted-cycles", {1000, 1040, 990, 1010, 980}},
	{"INSTRUCTIONS", {2500, 2500, 2500, 2500, 2500}},
	{"branches:u", {400, 400, 400, 400, 400}},
	{"branch-misses:u", {10, 10, 10, 10, 10}},
	{"cache-misses:k", {1, 1, 1, 1, 1}},
	{"cache-references", {9, 9, 9, 9, 9}},
	{"slots", {6000, 6000, 6000, 6000, 6000}},
	{"topdown-fe-bound", {1500, 1500, 1500, 1500, 1500}},
};

static double metric(const json_t *document, const char *name)
{
	return field_number(series_named(json_object_get(document, "metrics"), name), "value");
}

static void derives_figures_on_real_machines(void **state)
{
	json_t *document = document_of("machine=image", mixed, COUNT_OF(mixed));
	json_t *cycles = json_array_get(json_object_get(document, "events"), 0);

	(void)state;
	assert_string_equal(field_text(document, "core"), "Golden Cove");
	assert_true(field_number(cycles, "median") == 1000);
	assert_true(field_number(cycles, "spread_percent") == 6);
	assert_true(metric(document, "instructions per cycle") == 2.5);
	assert_true(metric(document, "branches missed (user)") == 2.5);
	assert_true(metric(document, "front-end bound") == 25);
	assert_true(metric(document, "elapsed") == 2);
	assert_true(metric(document, "effective clock") == 3);
	assert_true(metric(document, "SMIs in all runs") == RUNS);
	assert_int_equal(json_array_size(json_object_get(document, "metrics")), 6);
	json_decref(document);
}

static void derives_none_under_emulation(void **state)
{
	json_t *document = document_of("machine=vpmu:zen4", mixed, COUNT_OF(mixed));

	(void)state;
	assert_int_equal(json_array_size(json_object_get(document, "metrics")), 0);
	json_decref(document);
}

static void table_shows_runs_that_differ(void **state)
{
	json_t *document = document_of("machine=image", mixed, COUNT_OF(mixed));
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	(void)state;
	counts_print(stream, document, COUNTS_TABLE);
	fclose(stream);
	assert_non_null(strstr(text, "on image, Some CPU, Golden Cove, 5 runs\n"));
	assert_non_null(strstr(text, " 1,000    6.00%\n      runs: 1000 1040 990 1010 980\n"));
	free(text);
	json_decref(document);
}

/* Both variances are 250, so the interval is t(8) = 2.306 times a standard error of 10. */
static void gates_by_the_confidence_interval(void **state)
{
	static const struct {
		double limit;
		const char *verdict;
	} cases[] = {{2.6, "fail"}, {2.8, "unsure"}, {7.2, "unsure"}, {7.4, "pass"}};
	json_t *before = document_of("machine=kvm",
				     &(struct measured){"cycles", {980, 990, 1000, 1010, 1020}}, 1);
	json_t *after = document_of(
		"machine=kvm", &(struct measured){"cycles", {1030, 1040, 1050, 1060, 1070}}, 1);

	(void)state;
	assert_null(baseline_mismatch(before, after));
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_int_equal(
			compare_results(before, after, (struct gate){.limit = cases[i].limit})
				.failed,
			i == 0);
		json_t *row = json_array_get(json_object_get(after, "comparison"), 0);
		assert_string_equal(field_text(row, "verdict"), cases[i].verdict);
		assert_true(field_number(row, "change_percent") == 5);
		assert_true(fabs(field_number(row, "margin_percent") - 2.306) < 0.001);
	}
	json_object_set_new(after, "core", json_string("Gracemont"));
	char *mismatch = baseline_mismatch(before, after);
	assert_non_null(strstr(mismatch, "its core is 'Golden Cove'"));
	free(mismatch);
	json_decref(before);
	json_decref(after);
}

static void any_rise_from_zero_fails(void **state)
{
	json_t *before = document_of("machine=kvm", &(struct measured){"cs", {0}}, 1);
	json_t *after = document_of("machine=kvm", &(struct measured){"cs", {1, 1, 1, 1, 1}}, 1);

	(void)state;
	assert_int_equal(compare_results(before, before, (struct gate){.limit = 0}).failed, 0);
	assert_int_equal(compare_results(before, after, (struct gate){.limit = 1000}).failed, 1);
	json_decref(before);
	json_decref(after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(derives_figures_on_real_machines),
		cmocka_unit_test(derives_none_under_emulation),
		cmocka_unit_test(table_shows_runs_that_differ),
		cmocka_unit_test(gates_by_the_confidence_interval),
		cmocka_unit_test(any_rise_from_zero_fails),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
