/* Vendors' event names that bareprof knows without libpfm4 or a folder of lists. */
#pragma once

#include "common/base.h"

#define BUILT_IN_CPUS  11
#define BUILT_IN_CODES 6

struct built_in_event {
	const char *name, *meaning;
	struct built_in_code {
		uint32_t cpus; /* a bit for each of built_in_cpus */
		uint64_t config, config1;
	} codes[BUILT_IN_CODES];
};

/* As in struct event_code. */
extern const uint32_t built_in_cpus[BUILT_IN_CPUS];

/* Ends with a NULL name. */
extern const struct built_in_event built_in_events[];
