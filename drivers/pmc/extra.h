/* Intel events that take a value in a second register. Nothing here touches hardware. */
#pragma once

#include "drivers/pmc/caps.h"

#define MSR_OFFCORE_RSP_0 0x1a6
#define MSR_OFFCORE_RSP_1 0x1a7
#define MSR_PEBS_LD_LAT   0x3f6
#define MSR_PEBS_FRONTEND 0x3f7

#define EXTRA_MAX_CHOICES 2

/* A way to count an event: with this code, and its value in this register. */
struct extra_choice {
	uint64_t code;
	uint32_t msr;
};

/* Returns how many ways there are. Off-core events have two registers, each with its own code. */
unsigned extra_choices(const struct pmu_caps *caps, uint64_t code,
		       struct extra_choice choices[EXTRA_MAX_CHOICES]);
