/* Channel 0 of the 8254 PIT, in mode 0: its output rises when the count runs out. */
#include "arch/x86/tsc.h"
#include "drivers/timer/device.h"

#define PIT_HZ       1193182
#define PIT_CHANNEL0 0x40
#define PIT_COMMAND  0x43

#define COMMAND_LATCH    0x00
#define COMMAND_ONE_SHOT 0x30 /* low byte, then high byte */
#define COMMAND_STATUS   0xe2
#define STATUS_OUTPUT    0x80

#define TICK_NS (NS_PER_SECOND / PIT_HZ)

/* A command stops the channel until it gets a count, so this serves for on and off. */
static void enable(bool on)
{
	(void)on;
	out8(PIT_COMMAND, COMMAND_ONE_SHOT);
}

static bool arm(uint64_t ticks)
{
	ticks = min_u64(max_u64(ticks, 1), UINT16_MAX);
	out8(PIT_CHANNEL0, (uint8_t)ticks);
	out8(PIT_CHANNEL0, (uint8_t)(ticks >> 8));
	return true;
}

static bool fired(void)
{
	out8(PIT_COMMAND, COMMAND_STATUS);
	return in8(PIT_CHANNEL0) & STATUS_OUTPUT;
}

static unsigned count_after(uint64_t ns)
{
	tsc_delay(ns);
	out8(PIT_COMMAND, COMMAND_LATCH);

	unsigned low = in8(PIT_CHANNEL0);

	return low | (unsigned)in8(PIT_CHANNEL0) << 8;
}

/* Recent chipsets keep the registers but stop the clock, so check that the count moves. */
static uint64_t open(uint64_t *lead_ns)
{
	enable(true);
	arm(UINT16_MAX);
	*lead_ns = 2 * TICK_NS;

	unsigned first = count_after(2 * TICK_NS);

	return count_after(4 * TICK_NS) != first ? PIT_HZ : 0;
}

const struct timer_device pit_device = {
	.name = "PIT", .irq = 0, .open = open, .enable = enable, .arm = arm, .fired = fired};
