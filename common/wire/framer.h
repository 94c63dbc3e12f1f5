/* Turns packets into frames, and adds parity. */
#pragma once

#include "common/wire/format.h"

struct framer {
	struct wire_options options;
	wire_sink *sink;
	void *context;
	uint32_t group;
	uint32_t sent, filled; /* bytes of `data` */
	uint32_t span;         /* characters that the group has taken */
	uint16_t first;        /* where a packet first starts after `sent` */
	uint8_t alphabet[MAX_BASE];
	uint64_t data[GROUP_MAX_DATA / 8];
};

/* `framer` is zeroed. */
void framer_start(struct framer *framer, struct wire_options options, wire_sink *sink,
		  void *context);

/* `size` is at most PACKET_MAX_SIZE. */
void framer_put(struct framer *framer, unsigned type, const void *body, size_t size);

void framer_flush(struct framer *framer);

/* Ends the stream. The last call before it must be framer_put. */
void framer_finish(struct framer *framer);
