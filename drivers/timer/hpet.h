/* The part of the HPET's driver that runs for every sample, and is therefore inline. */
#pragma once

#include "arch/x86/hpet.h"

struct hpet {
	volatile uint32_t *registers;

	/* The fewest ticks that are safe: a write may land late, and only an exact match fires. */
	int32_t margin;
};

/* Returns false if the target time may have passed already. `ticks` has at most 31 bits. */
static inline bool hpet_arm(const struct hpet *hpet, uint32_t ticks)
{
	volatile uint32_t *registers = hpet->registers;
	uint32_t target = registers[HPET_MAIN_COUNTER] + ticks;

	registers[HPET_TIMER_COMPARATOR] = target;
	return (int32_t)(target - registers[HPET_MAIN_COUNTER]) >= hpet->margin;
}
