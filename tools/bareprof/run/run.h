/*
 * Runs a program, from the options to the exit status.
 *
 *	struct invocation run;
 *	run_parse(&run, PLAN_COVER, &own_options, &own_state, argc, argv);
 *	run_prepare(&run);
 *	... fill in run.details, run.events, run.plan.flags ...
 *	return run_execute(&run);
 *
 * On failure, these functions print the cause and exit with the documented status.
 */
#pragma once

#include <argp.h>

#include "common/plan.h"
#include "common/selftest.h"
#include "common/wire/wire.h"

enum machine_kind {
	MACHINE_KVM,
	MACHINE_VPMU,
	MACHINE_TCG,
	MACHINE_IMAGE,
	MACHINE_TARGET,
};

struct machine {
	enum machine_kind kind;
	const char *name;  /* as the profile records it */
	const char *model; /* of MACHINE_VPMU, with any ",fault=NAME" */
	const char *stats; /* where MACHINE_VPMU writes its own totals, or NULL */
	bool parallel;     /* MACHINE_TCG with a host thread for each CPU, on the host's clock */
	uint64_t memory;   /* bytes, besides the plan; 0 for the default */
};

/* `record`, `note` and `message` work like the hooks of receiver.h. Any hook may be NULL. */
struct run_hooks {
	void *context;
	record_sink *record; /* every record, as it arrives */
	void (*note)(void *context, enum note_kind kind, const void *payload, size_t size);
	void (*message)(void *context, enum wire_channel channel, const void *data, size_t size);
	void (*tick)(void *context); /* called a few times a second, instead of showing progress */
};

/* What one command line asks for. It takes one boot, which may have several runs. */
struct invocation {
	/* Set by run_parse. A command may change them until run_execute. */
	struct plan plan; /* only its numbers and flags; plan_write fills in the spans */
	struct machine machine;
	char **arguments; /* PROGRAM and its arguments, up to a NULL */
	const char *capture, *image;
	double timeout; /* seconds; 0 for none */
	bool auto_files, packed_only;

	/* Set by run_prepare. The last two are absolute host paths through no symbolic link. */
	const char *program;    /* what the guest executes */
	const char *executable; /* the ELF file that runs: for a script, its interpreter */
	const char **libraries; /* its loader and libraries, up to a NULL */

	/* Set by the command. */
	struct event events[PLAN_MAX_EVENTS];
	size_t event_count;
	const void *details;
	size_t details_size;
	const char *output; /* where the profile goes; NULL keeps none */
	struct run_hooks hooks;

	/* Set by run_execute. */
	const char *saved; /* where the profile is, or NULL */
	bool complete;     /* the trailer arrived */
	struct note_trailer trailer;
};

/*
 * Parses the shared RUN options, the command's `own` (whose parser gets `input` as state->input)
 * and, unless the command is `selftest` or `list`, PROGRAM and its arguments. Answers --help.
 */
void run_parse(struct invocation *run, enum plan_command command, const struct argp *own,
	       void *input, int argc, char **argv);

/* Finds the program and all that it needs. run_execute does this if the command has not. */
void run_prepare(struct invocation *run);

/*
 * Boots the machine and passes the program's output through, or with --image writes the image.
 * Returns the command's exit status: for RUN_EXITED, the trailer's.
 */
int run_execute(struct invocation *run);

/* Does the same for `selftest` and `list`, which run no program. */
int run_execute_selftest(struct invocation *run, struct selftest_details *details);
