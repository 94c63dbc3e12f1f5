#include "kernel/profile/clocks.h"
#include "arch/x86/tsc.h"
#include "kernel/profile/software.h"
#include "kernel/sched/run.h"

static const struct clock {
	enum software_event event;
	uint32_t hz;
} clocks[ALARMS] = {
	[ALARM_CLOCK_HARD] = {SOFTWARE_CLOCK_HARD, 1000},
	[ALARM_CLOCK_STAT] = {SOFTWARE_CLOCK_STAT, 127},
	[ALARM_CLOCK_PROF] = {SOFTWARE_CLOCK_PROF, 8128},
};

/* Ticks fall on multiples of the period, so the handler's own time does not slow the clock. */
static void set_next(enum alarm alarm)
{
	uint64_t period = tsc_hz() / clocks[alarm].hz, now = rdtsc();

	alarm_set(alarm, now + period - (now - run_start_tsc()) % period);
}

void clocks_start(void)
{
	for (enum alarm alarm = ALARM_CLOCK_HARD; alarm <= ALARM_CLOCK_PROF; alarm++)
		if (software_listeners[clocks[alarm].event])
			set_next(alarm);
}

void clocks_stop(void)
{
	for (enum alarm alarm = ALARM_CLOCK_HARD; alarm <= ALARM_CLOCK_PROF; alarm++)
		alarm_set(alarm, ALARM_NEVER);
}

void clocks_tick(enum alarm alarm, const struct trap_frame *frame)
{
	software_fire(clocks[alarm].event, frame);
	set_next(alarm);
}
