/* Time, from the time-stamp counter. All but tsc_start are safe in NMI. */
#pragma once

#include "arch/x86/instructions.h"

#define TSC_SHIFT 32

/* Boot only, after acpi_start. Takes `known_hz` unless it is 0. False if the rate is a guess. */
bool tsc_start(uint64_t known_hz);

uint64_t tsc_hz(void);

/* Nanoseconds are (ticks * tsc_multiplier()) >> TSC_SHIFT, in 128 bits. */
uint64_t tsc_multiplier(void);
uint64_t tsc_to_ns(uint64_t ticks);
uint64_t tsc_from_ns(uint64_t ns);

/* The TSC value `ns` from now, for bounding a wait. */
static inline uint64_t tsc_deadline(uint64_t ns)
{
	return rdtsc() + tsc_from_ns(ns);
}

void tsc_delay(uint64_t ns);
