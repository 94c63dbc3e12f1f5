/* A connection to one boot under QEMU. It carries the stream in and the host's requests out. */
#pragma once

#include <stdio.h>

#include "tools/bareprof/pack/input.h"
#include "tools/bareprof/run/outcome.h"
#include "tools/bareprof/run/run.h"

/* Why the host asked the kernel to stop. */
enum stop {
	STOP_NONE,
	STOP_SIGNAL,
	STOP_TIMEOUT,
	STOP_OUTPUT, /* an output is closed, or cannot be written */
	STOP_INPUT,  /* to boot again with more of standard input packed */
};

struct connection {
	struct invocation *run;
	struct input *input;
	FILE *copy; /* gets the raw stream; may be NULL */
	double deadline;

	/*
	 * A tentative connection prints nothing and keeps only `copy`, so that its boot can be
	 * repeated. If it has a `successor`, that takes over as soon as the program prints.
	 */
	bool tentative;
	struct connection *successor;

	struct receiver *receiver;
	struct outcome outcome;
	bool input_wanted, has_printed, is_handed_over;
	enum stop stop;
};

/* The caller has set the first two groups of fields, and zeroed the rest. */
void connection_open(struct connection *connection);

/* Writes the plan and runs QEMU to its end. */
void connection_boot(struct connection *connection);

/* Replays all that the tentative `trial` has received to `successor`, which prints and keeps it. */
void connection_hand_over(struct connection *trial, struct connection *successor);
