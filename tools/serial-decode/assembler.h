/*
 * Puts the frames of one stream in order and passes their bytes to a decoder. What follows a hole
 * is held back for as long as parity, or a later copy of the stream, may still fill it.
 */
#pragma once

#include "tools/serial-decode/decoder.h"
#include "tools/serial-decode/group.h"

struct assembler {
	struct decoder *decoder;
	TAILQ_HEAD(group_list, group) groups; /* the groups held back, in order */
	struct group *recent;
	size_t held;
	uint32_t number, position; /* the group and offset of the next byte to pass on */
	bool seeking;              /* after a hole: looking for the start of a packet */
	uint64_t last_sequence;    /* where the last frame comes in the order of sending */
	unsigned copies;           /* times that the stream has started over */
	bool end_seen;             /* a frame of the last group's parity has arrived */
	bool tail_seen;            /* the very last frame of the stream has arrived */
	bool exhausted;            /* the last group has been passed on, whole or not */
};

void assembler_start(struct assembler *assembler, struct decoder *decoder);
void assembler_put(struct assembler *assembler, const struct frame_header *header,
		   const uint8_t *data);

/* Gives up on all holes, passes on what is held, and frees it. */
void assembler_finish(struct assembler *assembler);
