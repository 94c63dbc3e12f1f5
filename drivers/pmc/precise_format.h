/* The codes and records of precise sampling, on each kind of core. Nothing here touches hardware.
 */
#pragma once

#include "common/access.h"
#include "drivers/pmc/derived.h"

#define PEBS_FIRST_ADAPTIVE 4 /* formats 2 and 3 have records of a fixed size */
#define PEBS_RECORD_WORDS   26

/* The groups of an adaptive record that the driver asks for: memory and general registers. */
#define PEBS_GROUPS UINT64_C(0x3)

/* What the hardware says of a sampled instruction. */
struct precise_record {
	uint64_t ip;
	uint64_t next;        /* the instruction that followed it; 0 if unknown */
	struct access access; /* its flags are 0 if there is none */
	bool is_unwanted; /* it ends a period, but its ring or its kind of op was not asked for */
};

struct pebs_fields {
	uint64_t counters; /* those that the record may be for */
	uint64_t ip, next, address, source, latency;
};

/* Returns 0 unless the driver supports this core's PEBS. */
unsigned pebs_format(const struct pmu_caps *caps, uint64_t capabilities);

/* Defines an event for PEBS, with the code that the core needs for it. Returns NULL, or why not. */
const char *pebs_event(const struct pmu_caps *caps, unsigned format, const struct event *event,
		       struct derived_event *derived);

/* The counters on which PEBS works for this code. */
uint64_t pebs_counters(const struct pmu_caps *caps, unsigned format, uint64_t code);

size_t pebs_record_size(unsigned format);
struct pebs_fields pebs_fields(unsigned format, const uint64_t *record);
struct access pebs_decode_access(const struct pmu_caps *caps, uint64_t code,
				 const struct pebs_fields *fields);

/* IBS's registers IbsOpData2, IbsOpData3 and IbsDcLinAd. */
struct ibs_data {
	uint64_t data2, data3, address;
};

#define IBS_DATA3_LOAD  BIT(0)
#define IBS_DATA3_STORE BIT(1)

struct access ibs_decode_access(const struct pmu_caps *caps, const struct ibs_data *data);
