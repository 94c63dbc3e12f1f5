/* Which machine a run uses, and how QEMU is told so. */
#pragma once

#include "tools/bareprof/run/run.h"

/* Takes the value of --machine. */
void machine_choose(struct machine *machine, const char *text);

/* Whether it is the emulated PMU over the core model, which has caches, predictors and cycles. */
bool machine_is_modelled(const struct machine *machine);

/* Whether it is a model of the emulated PMU with two core types. */
bool machine_is_hybrid(const struct machine *machine);

/* QEMU's command line, which holds no text of the user's: files are named by descriptor. */
struct qemu_command {
	char **words;    /* an array of array.h, up to a NULL */
	int *files;      /* an array of the descriptors that QEMU must inherit */
	int output_copy; /* one of them, which is to become a copy of its standard output */
	int monitor;     /* another, which is to become the socket of monitor.h */
	unsigned cores;  /* how many of the host's its CPUs are to be pinned to; may be 0 */
};

struct qemu_command machine_command(const struct invocation *run, int plan_file,
				    uint64_t plan_size);
void machine_command_free(struct qemu_command *command);
