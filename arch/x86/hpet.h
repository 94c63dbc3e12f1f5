/* The HPET's registers. */
#pragma once

#include "common/base.h"

#define FEMTOSECONDS_PER_NS UINT64_C(1000000)

#define HPET_LEG_RT_CAP     0x8000U
#define HPET_ENABLE_CNF     0x0001U
#define HPET_LEG_RT_CNF     0x0002U
#define HPET_TN_INT_ENB_CNF 0x0004U
#define HPET_TN_32MODE_CNF  0x0100U

/* Register offsets, in 32-bit words. The last two belong to timer 0. */
enum {
	HPET_CAPABILITIES = 0x000 / 4,
	HPET_TICK_FEMTOSECONDS = 0x004 / 4,
	HPET_CONFIGURATION = 0x010 / 4,
	HPET_MAIN_COUNTER = 0x0f0 / 4,
	HPET_TIMER_CONFIGURATION = 0x100 / 4,
	HPET_TIMER_COMPARATOR = 0x108 / 4,
};

/*
 * Boot only. Starts the main counter of the HPET at `address`, with every timer silent, and returns
 * its registers. Returns NULL if the address is 0, or if no HPET answers there.
 */
volatile uint32_t *hpet_start(uint64_t address);

static inline uint64_t hpet_hz(const volatile uint32_t *registers)
{
	return NS_PER_SECOND * FEMTOSECONDS_PER_NS / registers[HPET_TICK_FEMTOSECONDS];
}
