/* Parses the options for the results of `stat`, and writes those results. */
#include "tools/bareprof/counts/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bareprof/counts/baseline.h"
#include "tools/bareprof/counts/compare.h"
#include "tools/bareprof/counts/series.h"
#include "tools/lib/host.h"
#include "tools/lib/values.h"

enum key {
	KEY_JSON = 0x3000,
	KEY_CSV,
	KEY_MARKDOWN,
	KEY_BASELINE,
	KEY_MAX_INCREASE,
};

static const struct argp_option options[] = {
	{"json", KEY_JSON, .doc = "Write the counts as JSON"},
	{"csv", KEY_CSV, .doc = "Write the counts as CSV"},
	{"markdown", KEY_MARKDOWN, .doc = "Write the counts or their comparison as Markdown"},
	{"baseline", KEY_BASELINE, "FILE", .doc = "Compare with counts saved by --json"},
	{"max-increase", KEY_MAX_INCREASE, "PERCENT", .doc = "Exit with 1 if a count rose by more"},
	{0},
};

static double parse_percent(const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(value) || value < 0)
		usage_error("--max-increase takes a percentage such as 0.5%%, not '%s'", text);
	return value;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	static json_t *baseline; /* lasts as long as the process */
	struct results *results = state->input;

	switch (key) {
	case KEY_JSON:
	case KEY_CSV:
		results->format = key == KEY_JSON ? COUNTS_JSON : COUNTS_CSV;
		return 0;
	case KEY_MARKDOWN:
		results->format = COUNTS_MARKDOWN;
		return 0;
	case KEY_BASELINE:
		json_decref(baseline);
		results->baseline = baseline = baseline_load(value);
		return 0;
	case KEY_MAX_INCREASE:
		results->gated = true;
		results->limit = parse_percent(value);
		return 0;
	case ARGP_KEY_END:
		if (results->gated && !results->baseline)
			usage_error("--max-increase needs --baseline");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp results_argp = {options, .parser = parse_option};

static void write_results(const struct results *results, const json_t *document)
{
	if (!results->path) {
		counts_print(stderr, document, results->format);
		return;
	}
	FILE *stream = output_open(results->path);
	counts_print(stream, document, results->format);
	output_close(stream, false);
	if (results->format != COUNTS_TABLE)
		counts_print(stderr, document, COUNTS_TABLE);
}

static bool has_only_self_timed_counts(const json_t *document)
{
	json_t *event = json_array_get(json_object_get(document, "events"), 0);

	JSON_FOREACH(region, i, json_object_get(event, "regions"))
		if (!json_object_get(region, "self_timed"))
			return false;
	return json_object_get(event, "self_timed") && !json_object_get(document, "benchmarks");
}

static void say_what_is_missing(const json_t *baseline, const json_t *document)
{
	if (has_only_self_timed_counts(document) || has_only_self_timed_counts(baseline))
		say("the program does less work when its clock is faster, so its total says "
		    "nothing of its speed; give it a fixed amount of work, or pass its iterations "
		    "to bareprof_end");
	if (json_object_get(document, "varied") &&
	    !json_object_get(json_array_get(json_object_get(document, "events"), 0), "fast_clock"))
		say("with a faster clock the program ended otherwise, so it is not known whether "
		    "its work depends on the clock");
	if (!baseline)
		return;
	if (json_object_get(document, "varied") && !json_object_get(baseline, "varied"))
		say("the baseline has no benchmarks or functions; save it with --vary to get them");
	if (!json_object_get(baseline, "features") || !json_object_get(document, "features"))
		say("the CPU's features were not checked, because an earlier bareprof made one "
		    "side of the comparison; measure that side again");
}

static int conclude(struct verdicts verdicts, double limit)
{
	if (!verdicts.judged)
		fatal("nothing could be judged against the baseline");
	if (verdicts.unsure)
		say("%u of %u figures cannot be told from the limit; more runs, by -r on both "
		    "sides, narrow the intervals",
		    verdicts.unsure, verdicts.judged);
	if (verdicts.failed)
		say("%u count%s rose by more than %g%%", verdicts.failed,
		    verdicts.failed == 1 ? "" : "s", limit);
	return verdicts.failed ? STATUS_INCREASE : 0;
}

int results_deliver(const struct results *results, json_t *document)
{
	if (!document)
		return 0;
	char *mismatch = results->baseline ? baseline_mismatch(results->baseline, document) : NULL;
	struct gate gate = {results->gated ? results->limit : INFINITY, results->named_events};
	struct verdicts verdicts = {0};

	if (results->baseline && !mismatch)
		verdicts = compare_results(results->baseline, document, gate);
	write_results(results, document);
	if (!mismatch)
		say_what_is_missing(results->baseline, document);
	json_decref(document);
	if (mismatch)
		fatal("%s", mismatch);
	return results->gated ? conclude(verdicts, results->limit) : 0;
}
