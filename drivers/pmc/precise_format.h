/* The codes and records of precise sampling, on each kind of core. Nothing here touches hardware.
 */
#pragma once

#include "common/access.h"
#include "drivers/pmc/derived.h"

#define PEBS_FIRST_ADAPTIVE 4 /* formats 2 and 3 have records of a fixed size */

/* The groups of an adaptive record that the driver asks for. */
#define PEBS_GROUP_MEMORY    UINT64_C(0x1)
#define PEBS_GROUP_REGISTERS UINT64_C(0x2)

#define PEBS_SOURCES 18 /* a source field from this value up has no known meaning */

/* What the hardware says of a sampled instruction. */
struct precise_record {
	uint64_t ip;
	uint64_t next;        /* the instruction that followed it; 0 if unknown */
	uint64_t sp;          /* RSP after it; 0 if unknown */
	struct access access; /* its flags are 0 if there is none */
	bool is_unwanted; /* it ends a period, but its ring or its kind of op was not asked for */
};

struct pebs_fields {
	uint64_t counters; /* those that the record may be for */
	uint64_t ip, next, sp, address, source, latency, tsc;
};

struct pebs_source {
	uint8_t source, flags; /* as in struct access */
};

/* How to read the access in the records of one code. What the code lacks has a mask of 0. */
struct pebs_decoder {
	const struct pebs_source *sources;
	uint64_t address_mask;
	uint32_t source_mask, walk_mask, lock_mask, latency_mask;
	uint8_t latency_shift, flags;
};

/* Returns 0 unless the driver supports this core's PEBS. */
unsigned pebs_format(const struct pmu_caps *caps, uint64_t capabilities);

/* Defines an event for PEBS, with the code that the core needs for it. Returns NULL, or why not. */
const char *pebs_event(const struct pmu_caps *caps, unsigned format, const struct event *event,
		       struct derived_event *derived);

/* The counters on which PEBS works for this code. */
uint64_t pebs_counters(const struct pmu_caps *caps, unsigned format, uint64_t code);

size_t pebs_record_words(unsigned format, uint64_t groups);

/*
 * A fixed record starts with the registers. An adaptive one has them after two other groups, or has
 * no `next` and `sp`. Format 2 has no `tsc`.
 */
ALWAYS_INLINE struct pebs_fields pebs_fields(unsigned format, const uint64_t *record)
{
	if (format < PEBS_FIRST_ADAPTIVE)
		return (struct pebs_fields){.next = record[1],
					    .sp = record[9],
					    .counters = record[18],
					    .address = record[19],
					    .source = record[20],
					    .latency = record[21],
					    .ip = record[22],
					    .tsc = format > 2 ? record[24] : 0};
	return (struct pebs_fields){.ip = record[1],
				    .counters = record[2],
				    .tsc = record[3],
				    .address = record[4],
				    .source = record[5],
				    .latency = record[6],
				    .next = record[0] & PEBS_GROUP_REGISTERS ? record[9] : 0,
				    .sp = record[0] & PEBS_GROUP_REGISTERS ? record[14] : 0};
}

struct pebs_decoder pebs_decoder(const struct pmu_caps *caps, uint64_t code);

ALWAYS_INLINE void pebs_decode_access(const struct pebs_decoder *decoder,
				      const struct pebs_fields *fields, struct access *access)
{
	const struct pebs_source *meaning =
		&decoder->sources[min_u64(fields->source & decoder->source_mask, PEBS_SOURCES)];

	access->address = fields->address & decoder->address_mask;
	access->latency =
		(uint32_t)(fields->latency >> decoder->latency_shift) & decoder->latency_mask;
	access->source = meaning->source;
	access->flags = decoder->flags | meaning->flags;
	access->size = 0;
	if (unlikely(fields->source & decoder->walk_mask))
		access->flags |= ACCESS_TLB_MISS;
	if (unlikely(fields->source & decoder->lock_mask))
		access->flags |= ACCESS_LOCKED;
}

/* IBS's registers IbsOpData2, IbsOpData3 and IbsDcLinAd. */
struct ibs_data {
	uint64_t data2, data3, address;
};

#define IBS_DATA3_LOAD  BIT(0)
#define IBS_DATA3_STORE BIT(1)

struct access ibs_decode_access(const struct pmu_caps *caps, const struct ibs_data *data);
