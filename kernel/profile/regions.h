/* The named regions of include/bareprof.h. */
#pragma once

#include "common/plan.h"

#define MAX_REGIONS 1024

struct region {
	char name[64];
	uint64_t entries, iterations; /* in this run */
	uint64_t counts[PLAN_MAX_EVENTS];
};

/*
 * These act on the current thread, with the meter paused and the kernel lock held. Misuse by the
 * program ends the run.
 */
void regions_enter(const char *name);
void regions_leave(uint64_t iterations);

/* Call these between runs. A region keeps its number for the boot; past the last comes NULL. */
const struct region *regions_at(uint32_t number);
void regions_reset(void);
