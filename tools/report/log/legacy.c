/* Converts the records of older FreeBSD logs to the current layout. */
#include "tools/report/log/legacy.h"

#include <string.h>

enum short_type {
	SHORT_CLOSELOG,
	SHORT_DROPNOTIFY,
	SHORT_INITIALIZE,
	SHORT_MAPPINGCHANGE,
	SHORT_PCSAMPLE,
};

#define SHORT_INITIALIZE_SIZE 20
#define MAPPING_DELETE        2 /* at byte 12 of MAPPINGCHANGE */
#define REST                  0 /* as a size: whatever the record still holds */

/* Converts an old record of at least `least` bytes into a new one of at least `size`. */
struct conversion {
	uint8_t type, least, size;
	struct {
		uint8_t from, to, size;
	} fields[5];
};

/* Types from PMCALLOCATE on have kept their numbers. */
static const struct conversion conversions[] = {
	[SHORT_CLOSELOG] = {PMCLOG_CLOSELOG, 12, 16, {{0}}},
	[SHORT_DROPNOTIFY] = {PMCLOG_DROPNOTIFY, 12, 16, {{0}}},
	[SHORT_INITIALIZE] = {PMCLOG_INITIALIZE, 20, 112, {{12, 16, 8}, {4, 32, 4}, {8, 40, 4}}},
	[SHORT_MAPPINGCHANGE] = {PMCLOG_MAP_IN, 36, 32, {{32, 16, 4}, {16, 24, 8}, {36, 32, REST}}},
	[SHORT_PCSAMPLE] = {PMCLOG_CALLCHAIN, 28, 40, {{12, 16, 4}, {24, 24, 4}, {16, 32, 8}}},
	[PMCLOG_PMCALLOCATE] = {PMCLOG_PMCALLOCATE, 24, 40, {{12, 16, 12}}},
	[PMCLOG_PMCATTACH] = {PMCLOG_PMCATTACH, 20, 24, {{12, 16, REST}}},
	[PMCLOG_PMCDETACH] = {PMCLOG_PMCDETACH, 20, 24, {{12, 16, 8}}},
	[PMCLOG_PROCCSW] = {PMCLOG_PROCCSW, 28, 40, {{16, 16, 8}, {12, 24, 4}, {24, 28, 4}}},
	[PMCLOG_PROCEXEC] = {PMCLOG_PROCEXEC,
			     28,
			     40,
			     {{12, 16, 4}, {24, 20, 4}, {16, 24, 8}, {28, 40, REST}}},
	[PMCLOG_PROCEXIT] = {PMCLOG_PROCEXIT, 28, 32, {{12, 16, 4}, {24, 20, 4}, {16, 24, 8}}},
	[PMCLOG_PROCFORK] = {PMCLOG_PROCFORK, 20, 24, {{12, 16, 8}}},
	[PMCLOG_SYSEXIT] = {PMCLOG_SYSEXIT, 16, 24, {{12, 16, 4}}},
	[PMCLOG_USERDATA] = {PMCLOG_USERDATA, 16, 24, {{12, 16, 4}}},
	[PMCLOG_MAP_IN] = {PMCLOG_MAP_IN, 24, 32, {{12, 16, 4}, {16, 24, REST}}},
	[PMCLOG_MAP_OUT] = {PMCLOG_MAP_OUT, 32, 40, {{12, 16, 4}, {16, 24, 16}}},
	[PMCLOG_CALLCHAIN] = {PMCLOG_CALLCHAIN, 24, 32, {{12, 16, 4}, {16, 24, REST}}},
	[PMCLOG_PMCALLOCATEDYN] = {PMCLOG_PMCALLOCATEDYN, 88, 96, {{12, 16, 12}, {24, 32, 64}}},
};

static const struct conversion mapping_delete = {
	PMCLOG_MAP_OUT, 36, 40, {{32, 16, 4}, {16, 24, 16}}};
static const struct conversion exec_2005 = {PMCLOG_PROCEXEC, 16, 40, {{12, 16, 4}, {16, 40, REST}}};
static const struct conversion exec_9 = {PMCLOG_PROCEXEC, 32, 40, {{8, 8, 24}, {32, 40, REST}}};

enum layout legacy_layout(const void *start, size_t size)
{
	const struct pmclog_initialize *first = start;

	if (size < sizeof(uint32_t) || first->header.magic != PMCLOG_MAGIC)
		return LAYOUT_UNKNOWN;
	if (first->header.type == SHORT_INITIALIZE && first->header.length == SHORT_INITIALIZE_SIZE)
		return LAYOUT_SHORT;
	if (first->header.type != PMCLOG_INITIALIZE)
		return LAYOUT_UNKNOWN;
	return size >= sizeof(*first) && first->version < PMCLOG_VERSION ? LAYOUT_9
									 : LAYOUT_CURRENT;
}

static struct pmclog_header *convert(const struct conversion *how, const uint8_t *old,
				     uint8_t *space)
{
	size_t old_size = ((const struct pmclog_header *)old)->length, size = how->size;
	struct pmclog_header *record = (void *)space;

	if (old_size < how->least)
		return NULL;
	memset(space, 0, size);
	for (typeof(&how->fields[0]) field = how->fields; field->from; field++) {
		size_t count = field->size == REST ? old_size - field->from : field->size;

		memcpy(space + field->to, old + field->from, count);
		size = max_u64(size, field->to + count);
	}
	*record = pmclog_header(how->type, size, record->tsc);
	return record;
}

static const struct conversion *choose(const uint8_t *old)
{
	const struct pmclog_header *header = (const void *)old;

	if (header->type >= COUNT_OF(conversions))
		return NULL;
	if (header->type == SHORT_MAPPINGCHANGE && header->length > 12 && old[12] == MAPPING_DELETE)
		return &mapping_delete;
	/* Byte 23 is part of the path in the first form, and later the top of a user address. */
	if (header->type == PMCLOG_PROCEXEC && (header->length < 32 || old[23]))
		return &exec_2005;
	return &conversions[header->type];
}

static const struct pmclog_header *convert_short(const void *old, uint8_t *space)
{
	const struct conversion *how = choose(old);
	struct pmclog_header *record = how ? convert(how, old, space) : NULL;
	const uint32_t *words = old;

	if (!record)
		return NULL;
	record->tsc = words[1] * NS_PER_SECOND + words[2];
	if (record->type == PMCLOG_INITIALIZE)
		((struct pmclog_initialize *)record)->tsc_hz = NS_PER_SECOND;
	if (how == &conversions[SHORT_PCSAMPLE]) {
		struct pmclog_callchain *chain = (void *)record;

		chain->flags = (int64_t)chain->frames[0] >= 0 ? PMCLOG_CHAIN_USER : 0;
	}
	return record;
}

const struct pmclog_header *legacy_convert(enum layout layout, const void *record,
					   uint8_t space[LEGACY_MAX_CONVERTED])
{
	const struct pmclog_header *header = record;

	if (layout == LAYOUT_SHORT)
		return convert_short(record, space);
	if (layout == LAYOUT_9 && header->type == PMCLOG_PROCEXEC)
		return convert(&exec_9, record, space);
	return header;
}
