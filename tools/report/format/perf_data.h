/* The two halves of the perf.data writer: its records, and the file around them. */
#pragma once

#include <linux/perf_event.h>

#include "tools/report/format/format.h"

/* The fields of each sample. BOLT cannot read samples that have a chain, even of one frame. */
uint64_t perf_sample_fields(const struct profile *profile);

/* Samples name their event by this. */
static inline uint64_t perf_event_id(uint32_t event)
{
	return (uint64_t)event + 1;
}

/* Writes each sample with those fields, after the names and mappings that it needs. */
void put_perf_records(const struct report *report);
