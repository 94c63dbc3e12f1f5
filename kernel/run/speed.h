/* Sets a CPU's clock speed. It only makes requests, which the CPU grants within its own limits. */
#pragma once

#include "arch/x86/msr_change.h"
#include "common/plan.h"
#include "drivers/pmc/caps.h"

/*
 * Acts on this CPU, and records in `changes` how to undo that. `source` answers CPUID, with zeros
 * for leaves that are absent. Returns the name of the mechanism, or NULL if the speed was left
 * alone.
 */
const char *speed_set(enum plan_clock clock, const struct pmu_caps *caps, cpuid_source *source,
		      struct msr_changes *changes);
