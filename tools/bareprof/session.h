/* One boot under QEMU: carries its stream to the receiver, and requests to its kernel. */
#pragma once

#include <stdio.h>

#include "tools/bareprof/input.h"
#include "tools/bareprof/outcome.h"
#include "tools/bareprof/run.h"

/* Why the host ended a run. */
enum stop {
	STOP_NONE,
	STOP_SIGNAL,
	STOP_TIMEOUT,
	STOP_OUTPUT, /* it is closed, or cannot be written */
	STOP_INPUT,  /* `stat` must have all of its input before it begins */
};

struct session {
	struct run *run;
	struct input *input;
	bool tentative; /* nothing is shown or kept but the bytes in `copy` */
	FILE *copy;     /* gets the raw stream; may be NULL */
	double deadline;

	struct receiver *receiver;
	struct outcome outcome;
	bool input_wanted;
	enum stop stop;
};

/* The caller has set the first group of fields, and zeroed the rest. */
void session_open(struct session *session);

/* Writes the plan and runs QEMU to its end. */
void session_boot(struct session *session);

void session_feed(struct session *session, const void *bytes, size_t size);
