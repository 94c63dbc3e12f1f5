/* Erasure decoding as in RAID 6: each column has a plain and a weighted sum in GF(2^8). */
#include "tools/serial-decode/group.h"

#include <string.h>

#define PLAIN_SUMS    GROUP_MAX_DATA
#define WEIGHTED_SUMS (GROUP_MAX_DATA + GROUP_ROW)

static void store_parity(struct group *group, const struct frame_header *header,
			 const uint8_t *data)
{
	size_t start = (size_t)header->first * FRAME_MAX_DATA;

	if (start + header->size > GROUP_PARITY || header->position > GROUP_MAX_DATA)
		return;
	group->length = header->position;
	group->final = header->flags & FRAME_FINAL;
	for (size_t i = 0; i < header->size; i++) {
		size_t at = (start + i < GROUP_ROW ? PLAIN_SUMS : WEIGHTED_SUMS) +
			    (group->length + start + i) % GROUP_ROW;

		group->bytes[at] = data[i];
		group->state[at] = BYTE_PRESENT;
	}
}

void group_store(struct group *group, const struct frame_header *header, const uint8_t *data)
{
	uint32_t end = (uint32_t)header->position + header->size;

	if (header->flags & FRAME_PARITY) {
		store_parity(group, header, data);
	} else if (end <= GROUP_MAX_DATA) {
		memcpy(&group->bytes[header->position], data, header->size);
		memset(&group->state[header->position], BYTE_PRESENT, header->size);
		if (header->first < header->size)
			group->state[header->position + header->first] = BYTE_STARTS_PACKET;
		if (header->flags & FRAME_CLOSES)
			group->length = end;
	}
}

uint32_t group_find(const struct group *group, uint32_t position, enum byte_state state)
{
	uint32_t end = group->length ? group->length : GROUP_MAX_DATA;
	const uint8_t *found =
		position < end ? memchr(&group->state[position], (int)state, end - position) : NULL;

	return found ? (uint32_t)(found - group->state) : end;
}

static uint8_t multiply(uint8_t a, uint8_t b)
{
	uint8_t product = 0;

	for (; b; b >>= 1, a = (uint8_t)parity_double(a))
		product ^= b & 1 ? a : 0;
	return product;
}

/* In GF(2^8), the inverse of b is b to the power 254. */
static uint8_t divide(uint8_t a, uint8_t b)
{
	for (int i = 0; i < 7; i++) {
		b = multiply(b, b);
		a = multiply(a, b);
	}
	return a;
}

static void restore(struct group *group, size_t at, uint8_t byte)
{
	group->bytes[at] = byte;
	group->state[at] = BYTE_PRESENT;
}

/* Subtracting the bytes that arrived from both sums leaves two equations for the missing bytes. */
static void repair_column(struct group *group, size_t column)
{
	bool has_plain = group->state[PLAIN_SUMS + column];
	bool has_weighted = group->state[WEIGHTED_SUMS + column];
	uint8_t plain = group->bytes[PLAIN_SUMS + column];
	uint8_t weighted = 0, weights[2] = {0};
	size_t missing[2], count = 0;

	for (size_t row = 0; row < group->length; row += GROUP_ROW) {
		size_t at = row + column;
		uint8_t byte = at < group->length && group->state[at] ? group->bytes[at] : 0;

		plain ^= byte;
		weighted = (uint8_t)parity_double(weighted) ^ byte;
		weights[0] = (uint8_t)parity_double(weights[0]);
		weights[1] = (uint8_t)parity_double(weights[1]);
		if (at >= group->length || group->state[at])
			continue;
		if (count == (size_t)has_plain + has_weighted)
			return;
		missing[count] = at;
		weights[count++] = 1;
	}
	weighted ^= group->bytes[WEIGHTED_SUMS + column];
	if (count == 1) {
		restore(group, missing[0], has_plain ? plain : divide(weighted, weights[0]));
	} else if (count == 2) {
		uint8_t first =
			divide(weighted ^ multiply(plain, weights[1]), weights[0] ^ weights[1]);

		restore(group, missing[0], first);
		restore(group, missing[1], plain ^ first);
	}
}

void group_repair(struct group *group)
{
	if (group_find(group, 0, BYTE_MISSING) < group->length)
		for (size_t column = 0; column < GROUP_ROW; column++)
			repair_column(group, column);
}
