/* Tells the user how a run went, from its notes and its trailer. */
#pragma once

#include "tools/bareprof/pack/missed.h"
#include "tools/bareprof/receive/receiver.h"

/* Starts zeroed. */
struct outcome {
	struct missed_list missed;
	char machine[64];
	bool sampled; /* the command was `record` */
	bool illegal; /* a process died of SIGILL, at `code` */
	uint8_t code[16];
};

/* Takes each note of the receiver. */
void outcome_note(struct outcome *outcome, enum note_kind kind, const void *payload, size_t size);

/*
 * Prints how the run ended, frees the outcome, and returns the exit status for the command.
 * The caller explains RUN_STOPPED, because only it knows the cause.
 */
int outcome_finish(struct outcome *outcome, const struct receiver_status *status);
