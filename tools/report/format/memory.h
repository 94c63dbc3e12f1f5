/* What the reports of loads and stores share. */
#pragma once

#include <jansson.h>

#include "tools/report/format/format.h"
#include "tools/report/profile/memory.h"

/* The event that was chosen, or NO_INDEX for all. */
static inline uint32_t memory_event(const struct report *report)
{
	return report->all_events ? NO_INDEX : report->event;
}

/* Prints the summary of the run and its events. A profile without accesses is fatal. */
void print_memory_summary(const struct report *report);

/* A part's percentage of the cycles lost or, where no latency is known, of the samples. */
double access_share(const struct access_tally *part, const struct access_tally *whole);

/* Prints the columns from Lost to Latency. */
void print_access_heading(FILE *out);
void print_access_columns(FILE *out, const struct access_tally *tally,
			  const struct access_tally *whole);

/* Adds "memory" and "sharing" to the report's JSON, if the profile has accesses. */
void memory_add_json(const struct report *report, json_t *object);
