/* The named regions of include/bareprof.h. */
#pragma once

#include "common/plan.h"

#define MAX_REGIONS 1024

struct region {
	char name[64];
	uint64_t entries, iterations; /* in this run */
	uint64_t counts[PLAN_MAX_EVENTS];
};

/* For the current thread, while paused and with the kernel lock. Misuse ends the run. */
void regions_enter(const char *name);
void regions_leave(uint64_t iterations);

/* Between runs. A region keeps its number from run to run. NULL past the last. */
const struct region *regions_at(uint32_t number);
void regions_reset(void);
