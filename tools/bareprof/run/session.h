/* One boot under QEMU: carries its stream to the receiver, and requests to its kernel. */
#pragma once

#include <stdio.h>

#include "tools/bareprof/pack/input.h"
#include "tools/bareprof/run/outcome.h"
#include "tools/bareprof/run/run.h"

/* Why the host ended a run. */
enum stop {
	STOP_NONE,
	STOP_SIGNAL,
	STOP_TIMEOUT,
	STOP_OUTPUT, /* it is closed, or cannot be written */
	STOP_INPUT,  /* another boot will have more of standard input packed */
};

struct session {
	struct run *run;
	struct input *input;
	FILE *copy; /* gets the raw stream; may be NULL */
	double deadline;

	/*
	 * A tentative session shows and keeps nothing but `copy`, so that its boot can be repeated.
	 * If it has an `heir`, that takes over the boot as soon as the program prints.
	 */
	bool tentative;
	struct session *heir;

	struct receiver *receiver;
	struct outcome outcome;
	bool input_wanted, has_printed, is_handed_over;
	enum stop stop;
};

/* The caller has set the first two groups of fields, and zeroed the rest. */
void session_open(struct session *session);

/* Writes the plan and runs QEMU to its end. */
void session_boot(struct session *session);

/* Gives all that a tentative session has received to one that shows and keeps it. */
void session_hand_over(struct session *trial, struct session *heir);
