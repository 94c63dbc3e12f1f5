/* Takes samples outside NMI. The caller has paused the meter. */
#pragma once

#include "arch/x86/trap.h"

/* Counts one occurrence of a sampled software event, and takes a sample if its period ends. */
void sampler_count(unsigned event, const struct trap_frame *frame);

/*
 * Takes the sample of a slot whose period ended `skid` events ago, but whose NMI did not arrive
 * before the counters stopped. Returns the length of the next period.
 */
uint32_t sampler_take_late(unsigned slot, int64_t skid, const struct trap_frame *frame);
