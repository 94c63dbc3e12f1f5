/* Taking a sample outside NMI. */
#pragma once

#include "arch/x86/trap.h"

/*
 * While paused: counts one of the plan's sampled software events, and samples if its period is up.
 */
void sampler_count(unsigned event, const struct trap_frame *frame);
