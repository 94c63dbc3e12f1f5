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
};

struct connection {
	struct invocation *run;
	struct input *input;
	FILE *copy; /* gets the raw stream; may be NULL */
	double deadline;
	bool is_mute; /* the program's output is not shown */

	struct server *server; /* during a boot under QEMU */
	struct receiver *receiver;
	struct outcome outcome;
	enum stop stop;
};

/* The caller has set the first group of fields, and zeroed the rest. */
void connection_open(struct connection *connection);

/* Decodes the next bytes of the stream. */
void connection_feed(struct connection *connection, const void *bytes, size_t size);

/* Writes the plan and runs QEMU to its end. */
void connection_boot(struct connection *connection);
