/* The part of the HPET's driver that every sample runs. */
#pragma once

#include "common/base.h"

/* In 32-bit words. */
enum {
	HPET_CAPABILITIES = 0x000 / 4,
	HPET_TICK_FEMTOSECONDS = 0x004 / 4,
	HPET_CONFIGURATION = 0x010 / 4,
	HPET_MAIN_COUNTER = 0x0f0 / 4,
	HPET_TIMER_CONFIGURATION = 0x100 / 4,
	HPET_TIMER_COMPARATOR = 0x108 / 4,
};

struct hpet {
	volatile uint32_t *registers;

	/* Some chipsets apply a write late, and the comparator matches only on equality. */
	int32_t margin;
};

/* False if it was too late. `ticks` has at most 31 bits. */
static inline bool hpet_arm(const struct hpet *hpet, uint32_t ticks)
{
	volatile uint32_t *registers = hpet->registers;
	uint32_t target = registers[HPET_MAIN_COUNTER] + ticks;

	registers[HPET_TIMER_COMPARATOR] = target;
	return (int32_t)(target - registers[HPET_MAIN_COUNTER]) >= hpet->margin;
}
