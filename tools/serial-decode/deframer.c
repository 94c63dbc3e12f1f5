/* A state machine that turns the printable digits of each frame back into its bytes. */
#include "tools/serial-decode/deframer.h"

#include <ctype.h>
#include <string.h>

#define NOT_A_DIGIT 0xff
#define HEADER_BITS 64

void deframer_start(struct deframer *deframer, frame_sink *sink, void *context)
{
	uint8_t alphabet[MAX_BASE];

	*deframer = (struct deframer){.sink = sink, .context = context};
	memset(deframer->digit_of, NOT_A_DIGIT, sizeof(deframer->digit_of));
	spelling_alphabet(alphabet);
	for (uint8_t digit = 0; digit < MAX_BASE; digit++)
		deframer->digit_of[alphabet[digit]] = digit;
}

static struct frame_header header_of(const struct deframer *deframer)
{
	uint64_t word;
	uint32_t stream;

	memcpy(&word, deframer->bytes, sizeof(word));
	memcpy(&stream, deframer->bytes + sizeof(word), sizeof(stream));
	return frame_unpack(word, stream);
}

static void end_frame(struct deframer *deframer)
{
	struct frame_header header = header_of(deframer);
	size_t size = FRAME_HEAD + header.size;
	uint32_t check;

	deframer->state = BETWEEN_FRAMES;
	memcpy(&check, deframer->bytes + size, sizeof(check));
	if (check != frame_checksum(deframer->bytes, size))
		return;
	if (header.version != WIRE_VERSION) {
		deframer->other_version = header.version;
		return;
	}
	deframer->frames++;
	deframer->sink(deframer->context, &header, deframer->bytes + FRAME_HEAD);
}

static void take_digits(struct deframer *deframer)
{
	const uint8_t *digit = deframer->digits;
	uint64_t base = deframer->spelling.base;
	uint64_t value = digit[0] + base * (digit[1] + base * (digit[2] + base * digit[3]));
	uint8_t *next = &deframer->bytes[deframer->bits / 8];
	uint64_t word = (*next & (BIT(deframer->bits % 8) - 1)) | value << deframer->bits % 8;

	memcpy(next, &word, sizeof(word));
	deframer->digit_count = 0;
	deframer->bits += deframer->spelling.bits;
	if (deframer->bits < deframer->bits_wanted)
		return;
	if (deframer->bits_wanted == HEADER_BITS)
		deframer->bits_wanted =
			8 * (size_t)(FRAME_HEAD + header_of(deframer).size + FRAME_CHECK);
	else
		end_frame(deframer);
}

static void start_frame(struct deframer *deframer, uint8_t letter)
{
	bool dense = letter == SPELLING_DENSE.letter;

	deframer->state = dense || letter == SPELLING_TEXT.letter ? IN_FRAME : BETWEEN_FRAMES;
	deframer->spelling = dense ? SPELLING_DENSE : SPELLING_TEXT;
	deframer->dense_starts += dense;
	deframer->digit_count = deframer->bits = 0;
	deframer->bits_wanted = HEADER_BITS;
}

/* Bytes that a channel may add to a frame (line ends, padding, flow control) are skipped. */
void deframer_feed(struct deframer *deframer, const uint8_t *bytes, size_t size)
{
	if (!deframer->total && size >= sizeof(struct pmclog_header))
		deframer->is_profile =
			bytes[offsetof(struct pmclog_header, type)] == PMCLOG_INITIALIZE &&
			bytes[offsetof(struct pmclog_header, magic)] == PMCLOG_MAGIC;
	deframer->total += size;
	for (size_t i = 0; i < size; i++) {
		uint8_t byte = bytes[i], digit = deframer->digit_of[byte];

		if (deframer->state == IN_FRAME && digit < deframer->spelling.base) {
			deframer->digits[deframer->digit_count++] = digit;
			if (deframer->digit_count == sizeof(deframer->digits))
				take_digits(deframer);
		} else if (byte == FRAME_MARK) {
			deframer->state = AFTER_MARK;
		} else if (deframer->state == AFTER_MARK && digit != NOT_A_DIGIT) {
			start_frame(deframer, byte);
		} else {
			deframer->not_text += !isascii(byte) || !(isprint(byte) || isspace(byte));
		}
	}
}

const char *deframer_diagnose(const struct deframer *deframer)
{
	/* Random noise looks like the start of a frame once in 65,536 bytes. */
	uint64_t by_chance = 3 + deframer->total / 16384;

	if (deframer->is_profile && !deframer->frames)
		return "this is already a profile; 'bareprof report' reads it";
	if (deframer->other_version)
		return "the stream is in a later format; it needs a newer bareprof";
	if (deframer->dense_starts > by_chance + 2 * deframer->frames)
		return "most frames arrive altered, as by a terminal that converts or strips 8-bit "
		       "characters; capture the raw bytes, or make the image again with "
		       "--text-safe";
	if (!deframer->frames && deframer->total > 2 * FRAME_MAX_BYTES &&
	    deframer->not_text > deframer->total / 3)
		return "the bytes are neither frames nor text, as when the baud rate is wrong; "
		       "both ends must have the same --baud";
	return NULL;
}
