/* Taking a sample outside NMI. */
#pragma once

#include "arch/x86/trap.h"

/*
 * While paused: counts one of the plan's sampled software events, and samples if its period is up.
 */
void sampler_count(unsigned event, const struct trap_frame *frame);

/*
 * While paused: takes the sample of a slot whose period ended `skid` events ago, and whose NMI did
 * not come in time. Returns the length of the next period.
 */
uint32_t sampler_take_late(unsigned slot, int64_t skid, const struct trap_frame *frame);
