/* Deadlines that share this CPU's one timer. With none set, the timer never interrupts. */
#pragma once

#include "common/base.h"

#define ALARM_NEVER UINT64_MAX

enum alarm {
	ALARM_SCHEDULER,
	ALARM_TIME_LIMIT,
	ALARM_LINK,
	ALARM_CLOCK_HARD,
	ALARM_CLOCK_STAT,
	ALARM_CLOCK_PROF,
	ALARMS
};

/* `deadline` is a TSC value, and replaces the alarm's earlier one. Not in NMI. */
void alarm_set(enum alarm alarm, uint64_t deadline);

/* In the timer's interrupt: unsets the alarms that are due, and returns a bit for each. */
uint32_t alarm_take_due(void);
