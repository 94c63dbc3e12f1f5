/*
 * A range coder that runs in either direction. Each code_ function takes the value to encode, or
 * ignores it when decoding, and returns the value. So one model serves both ends of the link.
 */
#pragma once

#include "common/base.h"

#define TABLE_SYMBOLS  64
#define TABLE_BITS     15
#define CODER_MAX_BITS 24

/* The adaptive probability of each symbol. A new table is all zero. */
struct table {
	uint16_t start[TABLE_SYMBOLS + 1];
	uint16_t count[TABLE_SYMBOLS];
	int16_t uses_left; /* before `start` is worked out again from `count` */
	uint16_t interval;
};

struct coder {
	uint64_t low; /* when decoding: how far the coded number lies above the range's low end */
	uint64_t range;
	uint8_t *out;
	const uint8_t *in, *in_end;
	bool decoding;
};

/* A kernel only encodes, and so pays nothing for the other direction. */
static inline bool is_decoding(const struct coder *coder)
{
	return __STDC_HOSTED__ && coder->decoding;
}

void coder_start_encoding(struct coder *coder, uint8_t *out);

/* Returns the end of the output, which is at most 4 bytes past `coder->out`. */
uint8_t *coder_finish_encoding(struct coder *coder);

/* Decoding never fails: any bytes decode to some values. */
void coder_start_decoding(struct coder *coder, const uint8_t *in, size_t size);

/* The slow paths of the inline functions below. */
void table_refresh(struct table *table);
uint64_t code_long_bits(struct coder *coder, size_t bits, uint64_t value);
unsigned decode_symbol(struct coder *coder, const struct table *table);
uint32_t decode_bits(struct coder *coder, unsigned bits);

ALWAYS_INLINE void coder_advance(struct coder *coder, uint64_t distance)
{
	if (unlikely(__builtin_add_overflow(coder->low, distance, &coder->low)))
		for (uint8_t *digit = coder->out - 1; ++*digit == 0; digit--)
			;
}

/* Narrows the range to `size` parts from `start`, of 2^bits parts. */
ALWAYS_INLINE void encode_parts(struct coder *coder, uint64_t start, uint64_t size, unsigned bits)
{
	uint64_t unit = coder->range >> bits, range = unit * size;

	coder_advance(coder, unit * start);
	if (range <= UINT32_MAX) {
		uint32_t word = __builtin_bswap32((uint32_t)(coder->low >> 32));
		uint8_t *out = coder->out;

		coder->out = out + sizeof(word);
		coder->low <<= 32;
		range <<= 32;
		__builtin_memcpy(out, &word, sizeof(word));
	}
	coder->range = range;
}

/* Codes a uniformly distributed value under 2^bits. `bits` is at most CODER_MAX_BITS. */
ALWAYS_INLINE uint64_t code_bits(struct coder *coder, unsigned bits, uint64_t value)
{
	if (is_decoding(coder))
		return decode_bits(coder, bits);
	encode_parts(coder, value, 1, bits);
	return value;
}

ALWAYS_INLINE size_t code_symbol(struct coder *coder, struct table *table, size_t symbol)
{
	if (unlikely(--table->uses_left < 0))
		table_refresh(table);
	if (is_decoding(coder)) {
		symbol = decode_symbol(coder, table);
	} else {
		const uint16_t *start = &table->start[symbol];

		encode_parts(coder, start[0], (uint64_t)start[1] - start[0], TABLE_BITS);
	}
	table->count[symbol]++;
	return symbol;
}

static inline unsigned bit_length(uint64_t number)
{
	return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* Codes any number: its length in bits as a symbol, then the bits under its leading one. */
ALWAYS_INLINE uint64_t code_number(struct coder *coder, struct table *table, uint64_t number)
{
	size_t length = code_symbol(coder, table, min_u64(bit_length(number), TABLE_SYMBOLS - 1));

	if (length < 2)
		return length;
	if (length == TABLE_SYMBOLS - 1)
		return code_long_bits(coder, 64, number);
	uint64_t leading = BIT(length - 1);

	if (unlikely(length > CODER_MAX_BITS))
		return leading | code_long_bits(coder, length - 1, number);
	return leading | code_bits(coder, (unsigned)length - 1, number ^ leading);
}

/* Maps the signed differences 0, -1, 1, -2 and so on to 0, 1, 2, 3. */
static inline uint64_t zigzag_encode(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t zigzag_decode(uint64_t zigzag)
{
	return zigzag >> 1 ^ -(zigzag & 1);
}

/* Codes any number, in fewer bits the nearer it is to `base`. */
ALWAYS_INLINE uint64_t code_near(struct coder *coder, struct table *table, uint64_t base,
				 uint64_t number)
{
	uint64_t zigzag = code_number(coder, table, zigzag_encode(number - base));

	return is_decoding(coder) ? base + zigzag_decode(zigzag) : number;
}
