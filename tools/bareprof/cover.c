/* bareprof cover: runs a program and counts every branch that it takes. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/reading.h"
#include "tools/bareprof/run/cover_ranges.h"
#include "tools/lib/values.h"
#include "tools/report/format/coverage.h"

enum {
	KEY_RANGE = 512,
	KEY_TRACE
};

struct arguments {
	const char *output;
	const char **ranges;
	bool keeps_trace;
};

static const struct argp_option options[] = {
	{"range", KEY_RANGE, "RANGE",
	 .doc = "Trace FILE, [FILE:]FUNCTION or [FILE:]0xSTART-0xEND; may be repeated, and a "
		"function may have * and ? (default: the executable)"},
	{"trace", KEY_TRACE, .doc = "Also keep every taken branch, in order"},
	{"output", 'o', "FILE", .doc = "Write the profile here (default: " DEFAULT_PROFILE ")"},
	{0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key == KEY_RANGE)
		arrput(arguments->ranges, value);
	else if (key == KEY_TRACE)
		arguments->keeps_trace = true;
	else if (key == 'o')
		arguments->output = value;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp syntax = {
	.options = options,
	.parser = parse_option,
	.args_doc = "-- PROGRAM [ARG...]",
	.doc = "Run PROGRAM, and count exactly how often each of its branches is taken.\v"
	       "Examples:\n"
	       "  bareprof cover -- ./tests && bareprof report\n"
	       "  bareprof report --format lcov -o tests.info && genhtml tests.info\n"
	       "  bareprof cover --range 'parse_*' --range libz -- ./program\n"
	       "  bareprof cover --trace --ring0 -- ./driver-test",
};

static void check_options(struct invocation *run, const struct arguments *arguments)
{
	if (run->plan.flags & PLAN_SYSTEM_WIDE)
		usage_error("cover follows the program, not whole CPUs; leave out -a and -C");
	if (run->image && arguments->output)
		usage_error("--image runs nothing here; give -o to 'bareprof decode' instead");
	run->output = arguments->output ?: DEFAULT_PROFILE;
}

/* Reads the profile back to print its totals, unless it went to a pipe. */
static void print_totals(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	struct coverage *coverage = coverage_load(path, NULL);
	if (coverage->files)
		print_coverage_totals(stderr, coverage);
	coverage_free(coverage);
}

int cover_main(int argc, char **argv)
{
	struct arguments arguments = {0};
	struct invocation run;

	setenv("BAREPROF_CORE", "ideal", false); /* coverage has no use for the slower core model */
	run_parse(&run, PLAN_COVER, &syntax, &arguments, argc, argv);
	check_options(&run, &arguments);
	run_prepare(&run);

	struct cover_targets *targets =
		cover_targets_from(&run, arguments.ranges, &run.details_size);
	targets->keeps_trace = arguments.keeps_trace;
	run.details = targets;

	int status = run_execute(&run);
	if (run.complete && run.saved)
		print_totals(run.saved);
	arrfree(arguments.ranges);
	free(targets);
	return status;
}
