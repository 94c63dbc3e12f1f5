/* Checks that an HPET is real, and starts its main counter. */
#include "arch/x86/hpet.h"
#include "arch/x86/paging.h"

#define SHORTEST_TICK   (FEMTOSECONDS_PER_NS / 10)
#define LONGEST_TICK    (FEMTOSECONDS_PER_NS * 100)
#define NUM_TIM_CAP(id) ((id) >> 8 & 0x1f) /* the number of the last timer */
#define TIMER_STRIDE    (0x20 / 4)
#define WAKING_READS    1000

/* On AMD's SB700 the registers read as all ones for a while after the first access. */
static bool is_awake(const volatile uint32_t *registers)
{
	for (unsigned i = 0; i < WAKING_READS; i++)
		if (registers[HPET_CONFIGURATION] != UINT32_MAX)
			return true;
	return false;
}

volatile uint32_t *hpet_start(uint64_t address)
{
	volatile uint32_t *registers = address ? paging_map_device(address, PAGE_SIZE) : NULL;

	if (!registers || !is_awake(registers))
		return NULL;

	uint32_t tick = registers[HPET_TICK_FEMTOSECONDS];
	size_t last_timer = NUM_TIM_CAP(registers[HPET_CAPABILITIES]);

	if (tick < SHORTEST_TICK || tick > LONGEST_TICK)
		return NULL;
	for (size_t timer = 0; timer <= last_timer; timer++)
		registers[HPET_TIMER_CONFIGURATION + timer * TIMER_STRIDE] &= ~HPET_TN_INT_ENB_CNF;
	registers[HPET_CONFIGURATION] =
		(registers[HPET_CONFIGURATION] & ~HPET_LEG_RT_CNF) | HPET_ENABLE_CNF;
	return registers;
}
