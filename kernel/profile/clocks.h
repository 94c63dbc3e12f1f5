/*
 * hwpmc's clock events. The kernel has no periodic tick, so they run only if the plan names them.
 */
#pragma once

#include "arch/x86/trap.h"
#include "kernel/core/alarm.h"

/* On each CPU, at the start and end of a run. */
void clocks_start(void);
void clocks_stop(void);

/* In the timer's interrupt, for one of the ALARM_CLOCK alarms. */
void clocks_tick(enum alarm alarm, const struct trap_frame *frame);
