/* The two halves of the perf.data writer: its records, and the file around them. */
#pragma once

#include <linux/perf_event.h>

#include "tools/serial-decode/format/format.h"

#define PERF_FIELDS                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

/* Samples name their event by this. */
static inline uint64_t perf_event_id(uint32_t event)
{
	return (uint64_t)event + 1;
}

/* Writes each sample with PERF_FIELDS, after the names and mappings that it needs. */
void put_perf_records(const struct report *report);
