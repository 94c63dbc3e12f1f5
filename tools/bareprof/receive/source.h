/* Where a stream comes from: a capture file, a pipe, a pseudo-terminal or a serial device. */
#pragma once

#include "tools/bareprof/receive/receiver.h"

#define SOURCE_DEFAULT_BAUD 115200

struct source_options {
	const char *name; /* a path, or "-" for standard input */
	uint32_t baud;
	double timeout; /* seconds; 0 for none */
	void *context;
	void (*tick)(void *context, const struct receiver_status *status); /* four times a second */
};

struct source;

/* Ends the process, having said why, if the source cannot be read. */
struct source *source_open(const struct source_options *options);

/*
 * Feeds `receiver` all of a file, or a live source until its stream ends, and frees `source`.
 * Ctrl-C asks a machine on a serial line to stop, and then gives up. Returns false, having said
 * why, after a time-out or a failure to read.
 */
bool source_drain(struct source *source, struct receiver *receiver);
