/* bareprof stat: runs a program and counts events. */
#include "common/vpmu.h"
#include "tools/bareprof/commands.h"
#include "tools/bareprof/counts/baseline.h"
#include "tools/bareprof/counts/results.h"
#include "tools/bareprof/counts/series.h"
#include "tools/bareprof/run/machine.h"
#include "tools/bareprof/run/sampling.h"
#include "tools/lib/host.h"
#include "tools/lib/values.h"

#define MAX_RUNS   10000
#define NOISY_RUNS 5

#define VPMU_FREQUENCY 100000 /* benchmarks are run very briefly there */

#define SOFTWARE "page-faults,context-switches,syscalls"
#define HARDWARE                                                                          \
	"cycles,instructions,branches,branch-misses,cache-references,cache-misses,slots," \
	"topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"

/* In this order they fill Skylake's counters exactly twice. */
#define MODELLED                                                                        \
	"cycles,instructions,branches:u,branch-misses:u,cache-misses,topdown-retiring," \
	"topdown-bad-spec,topdown-fe-bound,slots,instructions:u"

#define MODELLED_IN_ONE_PASS "cycles,instructions,branch-misses,cache-misses"

enum key {
	KEY_WARM_UP = 0x100,
	KEY_VARY,
};

static const struct argp_option options[] = {
	{"event", 'e', "EVENT", .doc = "Count this event, or a comma list; see 'bareprof list'"},
	{"repeat", 'r', "N", .doc = "Measure N runs (default: 5; emulated and not varied, 1)"},
	{"warm-up", KEY_WARM_UP, "N",
	 .doc = "Unmeasured runs first (default: 1; emulated and not varied, 0)"},
	{"vary", KEY_VARY, .doc = "For a baseline: measure the noise, benchmarks and functions"},
	{"exit-counts", 'E', .doc = "Also show each process's counts"},
	{"output", 'o', "FILE", .doc = "Write the counts here, not to standard error"},
	{0},
};

struct counting {
	struct invocation run;
	struct results results;
	bool has_runs, has_warm_ups;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct counting *counting = state->input;
	struct plan *plan = &counting->run.plan;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &counting->results;
		return 0;
	case 'e':
		counting->results.named_events = true;
		run_add_events(&counting->run, value);
		return 0;
	case 'r':
		counting->has_runs = true;
		plan->runs = (uint32_t)parse_number("-r", value, 1, MAX_RUNS);
		return 0;
	case KEY_WARM_UP:
		counting->has_warm_ups = true;
		plan->warm_ups = (uint32_t)parse_number("--warm-up", value, 0, MAX_RUNS);
		return 0;
	case KEY_VARY:
		plan->flags |= PLAN_VARIED;
		return 0;
	case 'E':
		plan->flags |= PLAN_LOG_EXITS;
		return 0;
	case 'o':
		counting->results.path = value;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp syntax = {
	options,
	parse_option,
	"-- PROGRAM [ARG...]",
	"Run PROGRAM on bareprof's kernel, and count events exactly.\v"
	"Examples:\n"
	"  bareprof stat -- sha256sum data\n"
	"  bareprof stat --vary --json -o base.json -- ./test\n"
	"  bareprof stat --baseline base.json --max-increase 1% -- ./test\n"
	"  bareprof stat -r 20 --image counts.iso -- ./benchmark",
	.children = (const struct argp_child[]){{.argp = &results_argp}, {0}},
};

static void add_default_events(struct invocation *run, const json_t *baseline)
{
	JSON_FOREACH(event, i, json_object_get(baseline, "events"))
		run_add_events(run, field_text(event, "name"));
	if (baseline)
		return;
	if (run->machine.kind == MACHINE_VPMU && !machine_is_modelled(&run->machine)) {
		run_add_events(run, "instructions,instructions:u,branches:u");
	} else if (run->machine.kind == MACHINE_VPMU && run->plan.flags & PLAN_VARIED) {
		run_add_events(run, MODELLED_IN_ONE_PASS);
	} else if (run->machine.kind == MACHINE_TCG) {
		run_add_events(run, "tsc");
	} else {
		run_add_events(run, run->machine.kind == MACHINE_VPMU ? MODELLED : HARDWARE);
		for (size_t i = 0; i < run->event_count; i++)
			run->events[i].flags |= EVENT_OPTIONAL;
	}
	run_add_events(run, SOFTWARE);
}

/* Checks now for the errors that would otherwise show only after a long run. */
static void check_ahead(struct invocation *run, const struct results *results)
{
	run_prepare(run);
	if (results->path)
		output_discard(output_open(results->path));
	if (!results->baseline)
		return;
	bool is_modelled = machine_is_modelled(&run->machine);
	json_t *known = json_pack("{s:s, s:s*, s:s*, s:[]}", "machine", run->machine.name, "clock",
				  is_modelled ? "cycles" : NULL, "core_version",
				  is_modelled ? VPMU_CORE_VERSION : NULL, "events");
	for (size_t i = 0; i < run->event_count; i++)
		json_array_append_new(json_object_get(known, "events"),
				      json_pack("{s:s}", "name", run->events[i].name));
	char *mismatch = baseline_mismatch(results->baseline, known);
	json_decref(known);
	if (mismatch)
		fatal("%s", mismatch);
}

/* One more run samples what `record` would, so that a failure can name functions. */
static void add_sampled_event(struct invocation *run)
{
	sampling_finish(&(struct sampling){
		run, .frequency = run->machine.kind == MACHINE_VPMU ? VPMU_FREQUENCY : 0,
		.counted = (uint32_t)(BIT(run->event_count) - 1)});
}

/* A first run's cold caches would pass for noise. But a plain baseline has only such a run. */
static bool varies_after_warm_up(const struct invocation *run, const json_t *baseline)
{
	return run->plan.flags & PLAN_VARIED && (!baseline || json_object_get(baseline, "varied"));
}

static void finish_options(struct counting *counting)
{
	struct invocation *run = &counting->run;
	const struct results *results = &counting->results;
	bool repeats_exactly = run->plan.flags & PLAN_EMULATED;

	if (run->image && (results->path || results->baseline || results->format))
		usage_error("--image runs nothing here; give the options for results to "
			    "'bareprof decode' instead");
	if (results->baseline)
		run->plan.flags |= PLAN_VARIED;
	if (!counting->has_runs)
		run->plan.runs =
			repeats_exactly && !(run->plan.flags & PLAN_VARIED) ? 1 : NOISY_RUNS;
	if (!counting->has_warm_ups)
		run->plan.warm_ups =
			!repeats_exactly || varies_after_warm_up(run, results->baseline);
	if (!run->event_count)
		add_default_events(run, results->baseline);
	for (size_t i = 0; i < run->event_count; i++)
		if (run->events[i].period)
			usage_error("stat takes no samples, so %s cannot have a period",
				    run->events[i].name);
	check_ahead(run, results);
	if (run->plan.flags & PLAN_VARIED && !run->image && run->event_count < PLAN_MAX_EVENTS)
		add_sampled_event(run);
}

int stat_main(int argc, char **argv)
{
	struct counting counting = {0};
	struct invocation *run = &counting.run;

	run_parse(run, PLAN_STAT, &syntax, &counting, argc, argv);
	finish_options(&counting);
	struct counts *counts = counts_open();
	run->hooks = (struct run_hooks){counts, .record = counts_record, .note = counts_note};
	int status = run_execute(run);
	json_t *document = counts_close(counts);

	/* The counts of a run that was cut short must never be saved or judged as whole ones. */
	if (document && (!run->complete || run->trailer.end != RUN_EXITED)) {
		say("the program did not exit by itself, so these counts are partial, and are "
		    "neither saved nor compared");
		counting.results = (struct results){.format = COUNTS_TABLE};
	}
	if (!document && !status && !run->image)
		fatal("the run gave no counts");
	int verdict = results_deliver(&counting.results, document);
	return status ? status : verdict;
}
