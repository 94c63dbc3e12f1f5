/* `bareprof selftest` and `bareprof list`. The kernel writes their output. */
#include "common/selftest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/events/events.h"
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

static int execute(struct run *run, struct selftest_details *details)
{
	if (run->machine.kind == MACHINE_VPMU)
		details->unmodelled = events_unmodelled_generics();
	run->details = details;
	run->details_size = sizeof(*details);
	return run_execute(run);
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
	static struct run run;

	run_parse(&run, PLAN_SELFTEST, &parser, &details, argc, argv);
	return execute(&run, &details);
}

static error_t parse_list(int key, char *argument, struct argp_state *state)
{
	struct selftest_details *details = state->input;

	if (key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;
	if (state->arg_num || strlen(argument) >= sizeof(details->pattern))
		fatal_with(STATUS_USAGE, "list takes one pattern, of at most %zu characters",
			   sizeof(details->pattern) - 1);
	snprintf(details->pattern, sizeof(details->pattern), "%s", argument);
	return 0;
}

static void collect(void *stream, enum wire_channel channel, const void *bytes, size_t size)
{
	if (channel == WIRE_STDOUT)
		fwrite(bytes, 1, size, stream);
}

/* The kernel knows which of libpfm4's lists fits its core, and the host what is in it. */
static void print_vendor_events(char *text, const char *pattern)
{
	while (text && *text) {
		const char *line = strsep(&text, "\n");

		if (!strncmp(line, LIST_VENDOR_LINE, strlen(LIST_VENDOR_LINE)))
			events_print_vendor(line + strlen(LIST_VENDOR_LINE), pattern);
	}
}

int list_main(int argc, char **argv)
{
	static const struct argp parser = {
		.parser = parse_list,
		.args_doc = "[PATTERN]",
		.doc = "Describe a machine's counters, and the events that it can count. PATTERN "
		       "keeps "
		       "the names that contain it, in any letter case, and adds the vendor's.\v"
		       "Examples:\n"
		       "  bareprof list --machine vpmu:zen4\n"
		       "  bareprof list --machine kvm mem_load",
	};
	static struct selftest_details details;
	static struct run run;
	char *text;
	size_t size;

	run_parse(&run, PLAN_LIST, &parser, &details, argc, argv);
	run.hooks = (struct run_hooks){.context = open_memstream(&text, &size), .message = collect};
	if (!run.hooks.context)
		fatal("out of memory");

	int status = execute(&run, &details);

	fclose(run.hooks.context);
	print_vendor_events(text, details.pattern);
	free(text);
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		fatal("cannot write the list: %m");
	return status;
}
