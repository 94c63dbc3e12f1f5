/* Timer 0 of the HPET, in 32-bit mode, on the PIT's interrupt line. */
#include "arch/x86/acpi.h"
#include "arch/x86/tsc.h"
#include "drivers/timer/device.h"

#define SHORTEST_TICK_NS 10 /* so that the longest period fits in 31 bits */
#define SEVERAL_TICKS_NS 1000
#define MAX_TICKS        BIT(30)
#define CHIPSET_MARGIN   128
#define NEAR_WRAP        0x10000U

static struct hpet hpet;

static bool arm(uint64_t ticks)
{
	return hpet_arm(&hpet, (uint32_t)min_u64(ticks, MAX_TICKS));
}

/* In 32-bit mode, the timer also fires when the main counter wraps. */
static bool fired(void)
{
	uint32_t now = hpet.registers[HPET_MAIN_COUNTER];

	return (int32_t)(now - hpet.registers[HPET_TIMER_COMPARATOR]) >= 0 ||
	       now + NEAR_WRAP < 2 * NEAR_WRAP;
}

static void enable(bool on)
{
	uint32_t others = hpet.registers[HPET_CONFIGURATION] & ~HPET_LEG_RT_CNF;

	hpet.registers[HPET_TIMER_CONFIGURATION] = HPET_TN_32MODE_CNF;
	arm(MAX_TICKS);
	hpet.registers[HPET_CONFIGURATION] = others | (on ? HPET_LEG_RT_CNF : 0);
	hpet.registers[HPET_TIMER_CONFIGURATION] =
		HPET_TN_32MODE_CNF | (on ? HPET_TN_INT_ENB_CNF : 0);
}

static uint64_t open(uint64_t *lead_ns)
{
	hpet.registers = hpet_start(acpi_machine()->hpet_address);
	if (!hpet.registers)
		return 0;

	uint64_t tick = hpet.registers[HPET_TICK_FEMTOSECONDS];

	if (tick < SHORTEST_TICK_NS * FEMTOSECONDS_PER_NS ||
	    !(hpet.registers[HPET_CAPABILITIES] & HPET_LEG_RT_CAP))
		return 0;
	hpet.registers[HPET_TIMER_CONFIGURATION] = HPET_TN_32MODE_CNF;

	uint32_t first = hpet.registers[HPET_MAIN_COUNTER],
		 access = hpet.registers[HPET_MAIN_COUNTER] - first;

	/* An HPET that answers within one tick is emulated, and applies writes at once. */
	hpet.margin = access > 1 ? CHIPSET_MARGIN : 1;
	*lead_ns = (uint64_t)(hpet.margin + 2) * tick / FEMTOSECONDS_PER_NS;
	tsc_delay(SEVERAL_TICKS_NS);
	return hpet.registers[HPET_MAIN_COUNTER] == first ? 0 : hpet_hz(hpet.registers);
}

const struct timer_device hpet_device = {
	.name = "HPET",
	.irq = 0,
	.hpet = &hpet,
	.open = open,
	.enable = enable,
	.arm = arm,
	.fired = fired,
};
