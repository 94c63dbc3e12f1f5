/* The entry point of bareprof, which calls the command that the first argument names. */
#include <argp.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bareprof/commands.h"
#include "tools/lib/host.h"
#include "tools/lib/interrupt.h"

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
	bool runs_program;
	const char *summary;
} commands[] = {
	{"record", record_main, true, "Run a program and sample it"},
	{"stat", stat_main, true, "Run a program and count events"},
	{"cover", cover_main, true, "Run a program and count every branch that it takes"},
	{"selftest", selftest_main, false, "Check whether a machine's PMU can be trusted"},
	{"list", list_main, false, "Show the events that a machine can count"},
	{"target", target_main, false, "Make a stick that waits for runs on a real machine"},
	{"decode", decode_main, false, "Read a run from a serial port, or from a capture of one"},
	{"report", report_main, false, "Show a profile, or export it to another tool"},
	{"annotate", annotate_main, false, "Show the samples in a function, line by line"},
	{"diff", diff_main, false, "Compare two profiles"},
	{"top", top_main, true, "Watch the hottest functions of a running program"},
};

static void print_help(FILE *stream)
{
	fputs("Usage: bareprof COMMAND [OPTION...]\n"
	      "Profile a program with no operating system in the way.\n\n"
	      "Commands:\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
	fputs("\nExamples:\n"
	      "  bareprof record -- xz -k data && bareprof report\n"
	      "  bareprof stat -e instructions:u -r 5 -- ./benchmark\n"
	      "  bareprof selftest --image selftest.iso\n\n"
	      "'bareprof COMMAND --help' lists a command's options.\n",
	      stream);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (strcmp(commands[i].name, name) == 0)
			return &commands[i];
	fatal_with(STATUS_USAGE, "'%s' is not a command; see 'bareprof --help'", name);
}

static int call_command(const struct command *command, int argc, char **argv)
{
	static char title[32];

	snprintf(title, sizeof(title), "bareprof %s", command->name);
	argv[0] = title;
	argp_err_exit_status = command->runs_program ? STATUS_FAILED : STATUS_USAGE;
	set_fatal_status(command->runs_program ? STATUS_FAILED : EXIT_FAILURE);
	int status = command->main(argc, argv);
	interrupt_pass_on();
	return status;
}

int main(int argc, char **argv)
{
	static char help_option[] = "--help";

	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("bareprof " BAREPROF_VERSION);
		return 0;
	}
	if (strcmp(argv[1], "help") != 0 && strcmp(argv[1], "--help") != 0 &&
	    strcmp(argv[1], "-h") != 0)
		return call_command(find_command(argv[1]), argc - 1, argv + 1);
	if (argc > 2)
		return call_command(find_command(argv[2]), 2, (char *[]){NULL, help_option, NULL});
	print_help(stdout);
	return 0;
}
