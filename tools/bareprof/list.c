/* bareprof list: shows the events that a machine can count. The kernel writes most of the list. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/events/events.h"
#include "tools/bareprof/run/run.h"
#include "tools/lib/host.h"

#define FIRST_CPU_LINE "CPU 0, " /* followed by its vendor, family, model and stepping */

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
		if (!strncmp(line, FIRST_CPU_LINE, strlen(FIRST_CPU_LINE)))
			events_print_folder(line + strlen(FIRST_CPU_LINE), pattern);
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
	static struct invocation run;
	char *text;
	size_t size;

	run_parse(&run, PLAN_LIST, &parser, &details, argc, argv);
	run.hooks = (struct run_hooks){.context = open_memstream(&text, &size), .message = collect};
	if (!run.hooks.context)
		fatal("out of memory");

	int status = run_execute_selftest(&run, &details);

	fclose(run.hooks.context);
	print_vendor_events(text, details.pattern);
	free(text);
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		fatal("cannot write the list: %m");
	return status;
}
