/* The part of the HPET's driver that every sample runs. */
#pragma once

#include "arch/x86/hpet.h"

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
