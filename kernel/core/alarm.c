#include "kernel/core/alarm.h"
#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "kernel/core/cpu.h"

static void program_timer(const uint64_t *alarms)
{
	uint64_t first = ALARM_NEVER, now = rdtsc();

	for (unsigned i = 0; i < ALARMS; i++)
		first = min_u64(first, alarms[i]);
	if (first == ALARM_NEVER)
		apic_timer_cancel();
	else
		apic_timer_set(max_u64(first, now) - now);
}

void alarm_set(enum alarm alarm, uint64_t deadline)
{
	uint64_t *alarms = this_cpu()->alarms;
	bool were_on = interrupts_save();

	if (alarms[alarm] != deadline) {
		alarms[alarm] = deadline;
		program_timer(alarms);
	}
	interrupts_restore(were_on);
}

uint32_t alarm_take_due(void)
{
	uint64_t *alarms = this_cpu()->alarms, now = rdtsc();
	uint32_t due = 0;

	for (unsigned i = 0; i < ALARMS; i++) {
		if (alarms[i] <= now) {
			alarms[i] = ALARM_NEVER;
			due |= 1U << i;
		}
	}
	program_timer(alarms);
	return due;
}
