/*
 * The real-time clock's alarm, and its periodic interrupt. Whatever delay is asked of the latter,
 * it fires at its next tick.
 */
#include "drivers/timer/rtc.h"
#include "arch/x86/instructions.h"
#include "drivers/timer/device.h"

#define MAX_SPINS    64
#define UPDATE_POLLS 10000 /* an update lasts 2 ms, and a poll about 2 us */

#define RTC_HZ    8192
#define RTC_INDEX 0x70 /* bit 7 would mask NMIs */
#define RTC_DATA  0x71

#define SECONDS         0x00
#define MINUTES         0x02
#define HOURS           0x04
#define ALARM_OF(field) ((uint8_t)((field) + 1))
#define ALARM_ANY       0xc0 /* matches every value of its field */

#define REGISTER_A 0x0a
#define REGISTER_B 0x0b
#define REGISTER_C 0x0c /* reading it lowers the interrupt line */
#define REGISTER_D 0x0d

#define A_UPDATING         0x80U
#define A_DIVIDER          0x70U
#define A_8192_HZ          0x03U
#define B_PERIODIC         0x40U
#define B_OTHER_INTERRUPTS 0x30U
#define B_ALARM            0x20U
#define B_BINARY           0x04U /* otherwise the fields are in BCD */
#define C_ALARM            0x20U

static bool is_sampling;

static struct {
	uint8_t index, value;
} saved[] = {{ALARM_OF(SECONDS), 0}, {ALARM_OF(MINUTES), 0}, {ALARM_OF(HOURS), 0}, {REGISTER_B, 0}};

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

	is_sampling = on;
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
	.name = "RTC", .irq = RTC_IRQ, .open = open, .enable = enable, .arm = arm, .fired = fired};

bool rtc_alarm_open(void)
{
	if (is_sampling || read_register(REGISTER_D) == UINT8_MAX)
		return false;
	for (size_t i = 0; i < COUNT_OF(saved); i++)
		saved[i].value = read_register(saved[i].index);
	rtc_alarm_take();
	write_register(REGISTER_B,
		       (read_register(REGISTER_B) & ~(B_PERIODIC | B_OTHER_INTERRUPTS)) | B_ALARM);
	return true;
}

void rtc_alarm_close(void)
{
	for (size_t i = 0; i < COUNT_OF(saved); i++)
		write_register(saved[i].index, saved[i].value);
	rtc_alarm_take();
}

/* Sets a field of the alarm to that of the time plus `amount`. Returns the carry. */
static unsigned set_alarm_field(uint8_t field, unsigned amount)
{
	unsigned radix = read_register(REGISTER_B) & B_BINARY ? 16 : 10;
	unsigned now = read_register(field), sum = now / 16 * radix + now % 16 + amount;

	write_register(ALARM_OF(field), sum % 60 / radix * 16 + sum % 60 % radix);
	return sum / 60;
}

/* Once A_UPDATING is clear, the time stays as it is for at least 244 us. */
void rtc_alarm_set(unsigned seconds)
{
	for (unsigned i = 0; i < UPDATE_POLLS && read_register(REGISTER_A) & A_UPDATING; i++)
		spin_pause();
	set_alarm_field(MINUTES, set_alarm_field(SECONDS, seconds));
	write_register(ALARM_OF(HOURS), ALARM_ANY);
}

bool rtc_alarm_take(void)
{
	return read_register(REGISTER_C) & C_ALARM;
}
