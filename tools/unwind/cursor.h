/* Reads DWARF's number formats from untrusted bytes. Past the end, reads give 0 and set `bad`. */
#pragma once

#include <dwarf.h>
#include <string.h>

#include "common/base.h"

struct cursor {
	const uint8_t *at, *end;
	bool bad;
};

static inline size_t cursor_size(struct cursor cursor)
{
	return (size_t)(cursor.end - cursor.at);
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
	return cursor->at < cursor->end && !cursor->bad;
}

/* Steps over `size` bytes and returns a cursor on them. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (size > (uint64_t)(cursor->end - cursor->at))
		cursor->bad = true;
	else
		cursor->at += size;
	return (struct cursor){.at = start, .end = cursor->at, .bad = cursor->bad};
}

static inline uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
	struct cursor field = cursor_take(cursor, size);
	uint64_t value = 0;

	if (!field.bad)
		memcpy(&value, field.at, size);
	return value;
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = cursor_fixed(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40))
			value |= ~UINT64_C(0x7f) << shift;
		return value;
	}
	cursor->bad = true;
	return 0;
}

/* A number in one of the DW_EH_PE formats, before it is added to any base. */
static inline uint64_t cursor_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & 0xf) {
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_fixed(cursor, 4);
	case DW_EH_PE_udata4:
		return cursor_fixed(cursor, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_fixed(cursor, 8);
	default:
		cursor->bad = true;
		return 0;
	}
}
