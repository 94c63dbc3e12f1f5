/* Parses the options for the results of `stat`, and writes those results. */
#include "tools/bareprof/counts/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bareprof/counts/baseline.h"
#include "tools/lib/host.h"
#include "tools/lib/values.h"

enum key {
	KEY_JSON = 0x3000,
	KEY_CSV,
	KEY_BASELINE,
	KEY_MAX_INCREASE,
};

static const struct argp_option options[] = {
	{"json", KEY_JSON, .doc = "Write the counts as JSON"},
	{"csv", KEY_CSV, .doc = "Write the counts as CSV"},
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

int results_deliver(const struct results *results, json_t *document)
{
	if (!document)
		return 0;
	char *mismatch = results->baseline ? baseline_mismatch(results->baseline, document) : NULL;
	unsigned failures = 0;

	if (results->baseline && !mismatch)
		failures = baseline_compare(results->baseline, document,
					    results->gated ? results->limit : INFINITY);
	write_results(results, document);
	if (results->baseline && !mismatch &&
	    !(json_object_get(results->baseline, "features") &&
	      json_object_get(document, "features")))
		say("the CPU's features were not checked, because an earlier bareprof made one "
		    "side of the comparison; measure that side again");
	json_decref(document);
	if (mismatch)
		fatal("%s", mismatch);
	if (failures)
		say("%u count%s rose by more than %g%%", failures, failures == 1 ? "" : "s",
		    results->limit);
	return failures ? STATUS_INCREASE : 0;
}
