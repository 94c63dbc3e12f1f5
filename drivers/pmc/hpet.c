/* Timer 0 of the HPET, in 32-bit mode, on the PIT's interrupt line. */
#include "arch/x86/acpi.h"
#include "arch/x86/paging.h"
#include "arch/x86/tsc.h"
#include "drivers/pmc/timer.h"

/* In 32-bit words. */
enum {
	CAPABILITIES = 0x000 / 4,
	TICK_FEMTOSECONDS = 0x004 / 4,
	CONFIGURATION = 0x010 / 4,
	MAIN_COUNTER = 0x0f0 / 4,
	TIMER_CONFIGURATION = 0x100 / 4,
	TIMER_COMPARATOR = 0x108 / 4,
};

#define LEG_RT_CAP     0x8000U
#define ENABLE_CNF     0x0001U
#define LEG_RT_CNF     0x0002U
#define TN_INT_ENB_CNF 0x0004U
#define TN_32MODE_CNF  0x0100U

#define FEMTOSECONDS_PER_NS 1000000
#define LONGEST_TICK_NS     100
#define MAX_TICKS           BIT(30)
#define MAX_MARGIN          128
#define NEAR_WRAP           0x10000U

static volatile uint32_t *registers;

/* Some chipsets apply a write late, and the comparator matches only on equality. */
static int32_t margin;

static bool arm(uint64_t ticks)
{
	volatile uint32_t *hpet = registers;
	uint32_t target = hpet[MAIN_COUNTER] + (uint32_t)min_u64(ticks, MAX_TICKS);

	hpet[TIMER_COMPARATOR] = target;
	return (int32_t)(target - hpet[MAIN_COUNTER]) >= margin;
}

/* In 32-bit mode it also fires when the counter wraps. */
static bool fired(void)
{
	uint32_t now = registers[MAIN_COUNTER];

	return (int32_t)(now - registers[TIMER_COMPARATOR]) >= 0 || now + NEAR_WRAP < 2 * NEAR_WRAP;
}

static void enable(bool on)
{
	uint32_t others = registers[CONFIGURATION] & ~LEG_RT_CNF;

	registers[TIMER_CONFIGURATION] = TN_32MODE_CNF;
	arm(MAX_TICKS);
	registers[CONFIGURATION] = others | (on ? LEG_RT_CNF : 0);
	registers[TIMER_CONFIGURATION] = TN_32MODE_CNF | (on ? TN_INT_ENB_CNF : 0);
}

static uint64_t open(uint64_t *lead_ns)
{
	if (!acpi_machine()->hpet_address)
		return 0;
	registers = paging_map_device(acpi_machine()->hpet_address, KIB);

	uint64_t tick = registers[TICK_FEMTOSECONDS];

	if (tick < FEMTOSECONDS_PER_NS || tick > LONGEST_TICK_NS * FEMTOSECONDS_PER_NS ||
	    !(registers[CAPABILITIES] & LEG_RT_CAP))
		return 0;
	registers[TIMER_CONFIGURATION] = TN_32MODE_CNF;
	registers[CONFIGURATION] |= ENABLE_CNF;

	uint32_t first = registers[MAIN_COUNTER], access = registers[MAIN_COUNTER] - first;

	margin = (int32_t)min_u64(1 + 4 * (uint64_t)(access > 1 ? access : 0), MAX_MARGIN);
	*lead_ns = (uint64_t)(margin + 2) * tick / FEMTOSECONDS_PER_NS;
	tsc_delay(10 * LONGEST_TICK_NS);
	return registers[MAIN_COUNTER] == first ? 0 : NS_PER_SECOND * FEMTOSECONDS_PER_NS / tick;
}

const struct timer_device hpet_device = {
	.name = "HPET", .irq = 0, .open = open, .enable = enable, .arm = arm, .fired = fired};
