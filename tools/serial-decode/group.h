/* One group of the stream, as far as its frames have arrived, and its repair from parity. */
#pragma once

#include <sys/queue.h>

#include "common/wire/format.h"

enum byte_state {
	BYTE_MISSING,
	BYTE_PRESENT,
	BYTE_STARTS_PACKET,
};

/* A group starts out zeroed. Its two rows of parity are stored after the room for its data. */
struct group {
	TAILQ_ENTRY(group) link;
	uint32_t number;
	uint32_t length; /* of the data; 0 until a frame tells */
	bool final;
	uint8_t bytes[GROUP_MAX_DATA + GROUP_PARITY];
	uint8_t state[GROUP_MAX_DATA + GROUP_PARITY]; /* enum byte_state */
};

/* Ignores a frame that does not fit a group. */
void group_store(struct group *group, const struct frame_header *header, const uint8_t *data);

/* Restores the data of each column that lacks at most two bytes, parity included. */
void group_repair(struct group *group);

/* Returns the offset of the first byte in `state` from `position` on, or else the data's end. */
uint32_t group_find(const struct group *group, uint32_t position, enum byte_state state);
