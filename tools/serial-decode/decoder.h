/* Turns packets into records and messages. After a gap, it passes on only what is certain. */
#pragma once

#include "common/wire/format.h"

struct decoder_sinks {
	void *context;

	/* Records are aligned to 8 and checked. A NOTE_LINK_LOSS reports what gaps have cost. */
	record_sink *record;
	void (*message)(void *context, enum wire_channel channel, const void *data, size_t size);
	void (*gap)(void *context);
};

struct decoder;

struct decoder *decoder_open(struct decoder_sinks sinks);
void decoder_feed(struct decoder *decoder, const uint8_t *bytes, size_t size);

/* Bytes are missing here. The next ones start a packet. */
void decoder_gap(struct decoder *decoder);

bool decoder_ended(const struct decoder *decoder);

/* Accounts for a stream that did not end, and frees the decoder. */
void decoder_close(struct decoder *decoder);
