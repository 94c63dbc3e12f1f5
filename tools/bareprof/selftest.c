/* bareprof selftest: checks a machine's PMU. The kernel writes the report. */
#include <string.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/run/run.h"
#include "tools/lib/host.h"

#define OPTION_REQUIRE 0x400

#define CHECK_NAME(function, name) name,
static const char *const check_names[] = {SELFTEST_CHECKS(CHECK_NAME)};

/* A bit for each check with this name, or in this group. */
static uint64_t find_checks(const char *name)
{
	size_t length = strlen(name);
	uint64_t found = 0;

	for (size_t i = 0; i < COUNT_OF(check_names); i++)
		if (!strcmp(name, "all") ||
		    (!strncmp(name, check_names[i], length) && strchr(".", check_names[i][length])))
			found |= BIT(i);
	return found;
}

static error_t parse_selftest(int key, char *argument, struct argp_state *state)
{
	struct selftest_details *details = state->input;

	if (key != OPTION_REQUIRE)
		return ARGP_ERR_UNKNOWN;
	while (argument) {
		const char *name = strsep(&argument, ",");

		if (!find_checks(name))
			fatal_with(STATUS_USAGE,
				   "--require: '%s' is no check or group of checks; see 'bareprof "
				   "selftest --help'",
				   name);
		details->required |= find_checks(name);
	}
	return 0;
}

int selftest_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{"require", OPTION_REQUIRE, "CHECKS", 0,
		 "Fail where these would be skipped: a comma list of checks, such as "
		 "pmi.auto-mask, or "
		 "of the groups counters, width, count, rings, rdpmc, overflow, pmi, lbr, btf, "
		 "uncore, "
		 "timer and all",
		 0},
		{0},
	};
	static const struct argp parser = {
		.options = options,
		.parser = parse_selftest,
		.doc = "Check whether a machine's PMU can be trusted, and report in TAP. Each kind "
		       "of core "
		       "among its CPUs is tested. Exits 1 if a check fails or no counter works.\v"
		       "Examples:\n"
		       "  bareprof selftest --machine kvm --require pmi,lbr\n"
		       "  bareprof selftest --machine vpmu:alderlake\n"
		       "  bareprof selftest --image selftest.iso",
	};
	static struct selftest_details details;
	static struct invocation run;

	run_parse(&run, PLAN_SELFTEST, &parser, &details, argc, argv);
	return run_execute_selftest(&run, &details);
}
