/* The real-time clock's periodic interrupt. Whatever delay is asked, it fires at its next tick. */
#include "arch/x86/instructions.h"
#include "drivers/timer/device.h"

#define MAX_SPINS 64

#define RTC_HZ    8192
#define RTC_INDEX 0x70 /* bit 7 would mask NMIs */
#define RTC_DATA  0x71

#define REGISTER_A 0x0a
#define REGISTER_B 0x0b
#define REGISTER_C 0x0c /* reading it lowers the interrupt line */
#define REGISTER_D 0x0d

#define A_DIVIDER          0x70U
#define A_8192_HZ          0x03U
#define B_PERIODIC         0x40U
#define B_OTHER_INTERRUPTS 0x30U

static uint8_t read_register(uint8_t index)
{
	out8(RTC_INDEX, index);
	return in8(RTC_DATA);
}

static void write_register(uint8_t index, unsigned value)
{
	out8(RTC_INDEX, index);
	out8(RTC_DATA, (uint8_t)value);
}

/*
 * The RTC's ticks cannot be moved, so delay the program by a random amount instead. Otherwise the
 * samples of a short loop would keep falling on the same instructions.
 */
static bool arm(uint64_t ticks)
{
	static uint64_t random = 1; /* one CPU arms at a time */

	(void)ticks;
	read_register(REGISTER_C);
	for (uint64_t spins = random_next(&random) % MAX_SPINS; spins; spins--)
		timer_shift_phase(spins);
	return true;
}

static bool fired(void)
{
	return true;
}

static void enable(bool on)
{
	unsigned others = read_register(REGISTER_B) & ~(B_PERIODIC | B_OTHER_INTERRUPTS);

	write_register(REGISTER_B, others | (on ? B_PERIODIC : 0));
}

static uint64_t open(uint64_t *lead_ns)
{
	if (read_register(REGISTER_D) == UINT8_MAX)
		return 0;
	write_register(REGISTER_A, (read_register(REGISTER_A) & A_DIVIDER) | A_8192_HZ);
	*lead_ns = NS_PER_SECOND / RTC_HZ / 2;
	return RTC_HZ;
}

const struct timer_device rtc_device = {
	.name = "RTC", .irq = 8, .open = open, .enable = enable, .arm = arm, .fired = fired};
