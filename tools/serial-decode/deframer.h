/* Finds the frames with a valid checksum in a byte stream that may also hold noise or text. */
#pragma once

#include "common/wire/format.h"

typedef void frame_sink(void *context, const struct frame_header *header, const uint8_t *data);

struct deframer {
	frame_sink *sink;
	void *context;
	uint8_t digit_of[256];
	enum {
		BETWEEN_FRAMES,
		AFTER_MARK,
		IN_FRAME
	} state;

	/* The frame being read. */
	struct spelling spelling;
	uint8_t digits[4];
	size_t digit_count, bits, bits_wanted;
	uint8_t bytes[FRAME_MAX_BYTES + 16];

	/* Evidence for deframer_diagnose. */
	uint64_t total, not_text; /* all bytes, and the unprintable ones outside frames */
	uint64_t dense_starts, frames;
	unsigned other_version;
	bool is_profile;
};

void deframer_start(struct deframer *deframer, frame_sink *sink, void *context);
void deframer_feed(struct deframer *deframer, const uint8_t *bytes, size_t size);

/* Returns what seems wrong with the link and what to try, or NULL if nothing does. */
const char *deframer_diagnose(const struct deframer *deframer);
