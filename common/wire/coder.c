/* The range coder's slow paths, and the decoding direction. */
#include "common/wire/coder.h"

#define TABLE_PARTS        (1U << TABLE_BITS)
#define TABLE_MAX_INTERVAL 512
#define TABLE_MEMORY       4096 /* counts are halved when their sum passes this */
#define COUNT_WEIGHT       8    /* of a symbol seen once, against 1 for a symbol never seen */

void table_refresh(struct table *table)
{
	uint32_t total = 0, weight = 0;

	for (unsigned i = 0; i < TABLE_SYMBOLS; i++)
		total += table->count[i];
	uint32_t scale =
		((TABLE_PARTS - TABLE_SYMBOLS) << 16) / (total * COUNT_WEIGHT + TABLE_SYMBOLS);

	for (unsigned i = 0; i < TABLE_SYMBOLS; i++) {
		table->start[i] = (uint16_t)((weight * scale >> 16) + i);
		weight += table->count[i] * COUNT_WEIGHT + 1U;
	}
	table->start[TABLE_SYMBOLS] = TABLE_PARTS;
	if (total > TABLE_MEMORY)
		for (unsigned i = 0; i < TABLE_SYMBOLS; i++)
			table->count[i] /= 2;
	table->interval = (uint16_t)min_u64(2U * table->interval + 4, TABLE_MAX_INTERVAL);
	table->uses_left = (int16_t)(table->interval - 1);
}

void coder_start_encoding(struct coder *coder, uint8_t *out)
{
	*coder = (struct coder){.range = UINT64_MAX, .out = out};
}

/* Picks the number in the range with the fewest bytes; the decoder supplies zeros after them. */
uint8_t *coder_finish_encoding(struct coder *coder)
{
	unsigned spare = (bit_length(coder->range | BIT(32)) - 1) & ~7U;

	coder_advance(coder, BIT(spare) - 1);
	for (unsigned shift = 56; shift >= spare; shift -= 8)
		*coder->out++ = (uint8_t)(coder->low >> shift);
	return coder->out;
}

static void read_word(struct coder *coder)
{
	for (unsigned i = 0; i < 4; i++)
		coder->low = coder->low << 8 | (coder->in < coder->in_end ? *coder->in++ : 0);
}

void coder_start_decoding(struct coder *coder, const uint8_t *in, size_t size)
{
	*coder = (struct coder){
		.range = UINT64_MAX, .in = in, .in_end = in + size, .decoding = true};
	read_word(coder);
	read_word(coder);
}

static void decode_parts(struct coder *coder, uint64_t unit, uint64_t start, uint64_t size)
{
	coder->low -= unit * start;
	coder->range = unit * size;
	if (coder->range <= UINT32_MAX) {
		coder->range <<= 32;
		read_word(coder);
	}
}

unsigned decode_symbol(struct coder *coder, const struct table *table)
{
	uint64_t unit = coder->range >> TABLE_BITS;

	/* Where the first symbol is nearly certain, this branch is well predicted. */
	if (table->start[1] > TABLE_PARTS * 3 / 4 && coder->low < unit * table->start[1]) {
		decode_parts(coder, unit, 0, table->start[1]);
		return 0;
	}
	int16_t part = (int16_t)min_u64(coder->low / unit, TABLE_PARTS - 1);
	uint16_t symbol = TABLE_SYMBOLS - 1;

	/* In vector registers this takes half the time of a binary search. */
#pragma GCC unroll 8
	for (unsigned i = 0; i < TABLE_SYMBOLS; i++)
		symbol = (uint16_t)(symbol - ((int16_t)table->start[i] > part));
	decode_parts(coder, unit, table->start[symbol],
		     (uint64_t)table->start[symbol + 1] - table->start[symbol]);
	return symbol;
}

uint32_t decode_bits(struct coder *coder, unsigned bits)
{
	uint64_t unit = coder->range >> bits, value = min_u64(coder->low / unit, BIT(bits) - 1);

	decode_parts(coder, unit, value, 1);
	return (uint32_t)value;
}

uint64_t code_long_bits(struct coder *coder, size_t bits, uint64_t value)
{
	uint64_t result = 0;

	for (size_t done = 0; done < min_u64(bits, 64); done += CODER_MAX_BITS) {
		unsigned part = (unsigned)min_u64(bits - done, CODER_MAX_BITS);

		result |= code_bits(coder, part, value >> done & (BIT(part) - 1)) << done;
	}
	return result;
}
