/* FreeBSD's older record layouts, converted to today's. */
#pragma once

#include "common/pmclog.h"

#define LEGACY_HEADER_SIZE   12
#define LEGACY_MAX_CONVERTED (PMCLOG_MAX_RECORD + sizeof(struct pmclog_initialize))

enum layout {
	LAYOUT_UNKNOWN,
	LAYOUT_SHORT,   /* 2005 to FreeBSD 11: a header of 12 bytes, with the time of day */
	LAYOUT_9,       /* FreeBSD 12 and 13 */
	LAYOUT_CURRENT, /* FreeBSD 14 on, and bareprof */
};

/* The layout of a log that starts with these bytes, which are aligned to 4. */
enum layout legacy_layout(const void *start, size_t size);

/*
 * Returns the record in today's layout, in `space` if it differs, or NULL if it is malformed.
 * Times of day become a TSC of 1 GHz. PROCEXEC's entry address becomes its `loader_base`.
 */
const struct pmclog_header *legacy_convert(enum layout layout, const void *record,
					   uint8_t space[LEGACY_MAX_CONVERTED]);
