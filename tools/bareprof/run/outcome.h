/* Tells the user how a run went, from its notes and its trailer. */
#pragma once

#include "tools/bareprof/pack/missed.h"
#include "tools/serial-decode/receiver.h"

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
 * Says what is worth saying, frees the outcome, and returns the status of a command that runs a
 * program. `profile` may be NULL. It says nothing of RUN_STOPPED, whose cause the caller knows.
 */
int outcome_finish(struct outcome *outcome, const struct receiver_status *status,
		   const char *profile);
