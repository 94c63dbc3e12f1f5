/* Cuts packets into frames, adds parity, and encodes each frame as a line of safe characters. */
#include "common/wire/framer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FRAME_MAX_CHARACTERS (3 + 4 * (FRAME_MAX_BYTES * 8 / 26 + 1))
#define ASCII_DIGITS         (FRAME_MARK - '!')
#define ROW_WORDS            (GROUP_ROW / 8)

uint32_t frame_checksum(const uint8_t *bytes, size_t size)
{
	return (uint32_t)XXH64(bytes, size, 0);
}

/*
 * Without the bytes from 0x80 to 0xbf there are no control codes and no valid UTF-8 sequences,
 * of which minicom would keep one byte each.
 */
void spelling_alphabet(uint8_t characters[MAX_BASE])
{
	for (unsigned digit = 0; digit < MAX_BASE; digit++)
		characters[digit] =
			(uint8_t)(digit < ASCII_DIGITS ? '!' + digit : 0xc0 + digit - ASCII_DIGITS);
}

/* Eight zero bytes follow `bytes`. Inlined, so that the divisions are by constants. */
ALWAYS_INLINE size_t spell(struct spelling spelling, const uint8_t *alphabet, const uint8_t *bytes,
			   size_t size, uint8_t *line)
{
	const uint32_t base = spelling.base;
	uint8_t *out = line;

	*out++ = FRAME_MARK;
	*out++ = spelling.letter;
	for (size_t bit = 0; bit < 8 * size; bit += spelling.bits, out += 4) {
		uint64_t word;

		__builtin_memcpy(&word, bytes + bit / 8, sizeof(word));
		uint32_t value = (uint32_t)(word >> bit % 8 & (BIT(spelling.bits) - 1));
		uint32_t high = value / (base * base), low = value % (base * base);

		out[0] = alphabet[low % base];
		out[1] = alphabet[low / base];
		out[2] = alphabet[high % base];
		out[3] = alphabet[high / base];
	}
	*out++ = '\n';
	return (size_t)(out - line);
}

static size_t make_frame(struct wire_options options, const uint8_t *alphabet,
			 struct frame_header header, const void *data, uint8_t *line)
{
	uint8_t bytes[FRAME_MAX_BYTES + 8];
	size_t size = FRAME_HEAD + header.size;

	header.version = WIRE_VERSION;
	header.flags |= options.repeated ? FRAME_REPEATED : 0;
	uint64_t word = frame_pack(&header);

	__builtin_memcpy(bytes, &word, sizeof(word));
	__builtin_memcpy(bytes + sizeof(word), &options.stream, sizeof(options.stream));
	__builtin_memcpy(bytes + FRAME_HEAD, data, header.size);
	uint32_t check[3] = {frame_checksum(bytes, size)};

	__builtin_memcpy(bytes + size, check, sizeof(check));
	if (options.text_safe)
		return spell(SPELLING_TEXT, alphabet, bytes, size + FRAME_CHECK, line);
	return spell(SPELLING_DENSE, alphabet, bytes, size + FRAME_CHECK, line);
}

size_t wire_progress(struct wire_options options, uint64_t queued, uint8_t line[WIRE_PROGRESS_SIZE])
{
	struct frame_header header = {.flags = FRAME_PARITY,
				      .group = (uint32_t)min_u64(queued / KIB, FRAME_MAX_GROUP)};
	uint8_t alphabet[MAX_BASE];

	spelling_alphabet(alphabet);
	return make_frame(options, alphabet, header, "", line);
}

static void send_frame(struct framer *framer, struct frame_header header, const void *data)
{
	uint8_t line[FRAME_MAX_CHARACTERS];

	header.group = framer->group;
	size_t size = make_frame(framer->options, framer->alphabet, header, data, line);

	framer->span += (uint32_t)size;
	framer->sink(framer->context, line, size);
}

/* The two sums of each column are as in RAID 6: they restore any two of its bytes. */
static void sum_columns(struct framer *framer, uint64_t sums[2][ROW_WORDS])
{
	size_t rows = (framer->filled + GROUP_ROW - 1) / GROUP_ROW;

	__builtin_memset((uint8_t *)framer->data + framer->filled, 0,
			 rows * GROUP_ROW - framer->filled);
	for (size_t column = 0; column < ROW_WORDS; column++) {
		uint64_t plain = 0, weighted = 0;

		for (size_t at = column; at < rows * ROW_WORDS; at += ROW_WORDS) {
			plain ^= framer->data[at];
			weighted = parity_double(weighted) ^ framer->data[at];
		}
		sums[0][column] = plain;
		sums[1][column] = weighted;
	}
}

/* Parity goes on from the column where the data stopped, so that no burst hits a column twice. */
static void send_parity(struct framer *framer, uint8_t flags)
{
	struct frame_header header = {.flags = flags, .position = (uint16_t)framer->filled};
	size_t rotation = framer->filled % GROUP_ROW;
	uint8_t *parity = (uint8_t *)framer->data;
	uint64_t sums[2][ROW_WORDS];

	sum_columns(framer, sums);
	for (size_t row = 0; row < 2; row++) {
		__builtin_memcpy(parity + row * GROUP_ROW, (uint8_t *)sums[row] + rotation,
				 GROUP_ROW - rotation);
		__builtin_memcpy(parity + (row + 1) * GROUP_ROW - rotation, sums[row], rotation);
	}
	for (size_t at = 0; at < GROUP_PARITY; at += FRAME_MAX_DATA, header.first++) {
		header.size = (uint16_t)min_u64(GROUP_PARITY - at, FRAME_MAX_DATA);
		send_frame(framer, header, parity + at);
	}
}

static void send_data(struct framer *framer, bool final)
{
	bool closes = final || framer->span >= GROUP_SPAN ||
		      framer->filled + FRAME_MAX_DATA > GROUP_MAX_DATA;
	struct frame_header header = {.flags = closes ? FRAME_CLOSES : 0,
				      .position = (uint16_t)framer->sent,
				      .size = (uint16_t)(framer->filled - framer->sent),
				      .first = framer->first};

	send_frame(framer, header, (uint8_t *)framer->data + framer->sent);
	framer->sent = framer->filled;
	framer->first = FRAME_NO_PACKET;
	if (closes) {
		send_parity(framer, FRAME_PARITY | (final ? FRAME_FINAL : 0));
		framer->group++;
		framer->sent = framer->filled = framer->span = 0;
	}
}

/* Returns how many more bytes the next frame can take, which is not 0. */
static size_t make_room(struct framer *framer)
{
	if (framer->filled - framer->sent == FRAME_MAX_DATA)
		send_data(framer, false);
	return FRAME_MAX_DATA - (framer->filled - framer->sent);
}

static void append(struct framer *framer, const uint8_t *bytes, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		part = min_u64(size - done, make_room(framer));
		__builtin_memcpy((uint8_t *)framer->data + framer->filled, bytes + done, part);
		framer->filled += (uint32_t)part;
	}
}

void framer_start(struct framer *framer, struct wire_options options, wire_sink *sink,
		  void *context)
{
	framer->options = options;
	framer->sink = sink;
	framer->context = context;
	framer->first = FRAME_NO_PACKET;
	spelling_alphabet(framer->alphabet);
}

void framer_put(struct framer *framer, unsigned type, const void *body, size_t size)
{
	uint8_t head[PACKET_HEAD] = {(uint8_t)type, (uint8_t)size, (uint8_t)(size >> 8)};

	make_room(framer);
	if (framer->first == FRAME_NO_PACKET)
		framer->first = (uint16_t)(framer->filled - framer->sent);
	append(framer, head, sizeof(head));
	append(framer, body, size);
}

void framer_flush(struct framer *framer)
{
	if (framer->filled > framer->sent)
		send_data(framer, false);
}

void framer_finish(struct framer *framer)
{
	send_data(framer, true);
}
