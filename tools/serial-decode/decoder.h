/* Packets become records and messages again. After a gap, only what is surely right comes out. */
#pragma once

#include "common/wire/format.h"

struct decoder_sinks {
	void *context;

	/* Aligned to 8, and sound. What gaps cost comes as NOTE_LINK_LOSS. */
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
