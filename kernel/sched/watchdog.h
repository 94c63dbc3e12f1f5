/*
 * Brings the time limit to a ring-0 program that keeps interrupts off. The RTC's alarm sends an NMI
 * just after the limit, and once every 50 minutes before it.
 */
#pragma once

#include "kernel/sched/task.h"

/* From `deadline` on, a TSC value, `task` on `cpu` gets PENDING_PROGRAM. ALARM_NEVER is no limit.
 */
void watchdog_start(struct task *task, const struct cpu *cpu, uint64_t deadline);

/* Any CPU may call this, also in a panic, and whether or not the watchdog was started. */
void watchdog_stop(void);

bool watchdog_has_expired(void);

/*
 * In NMI, where `is_claimed` says that the PMU raised it. Returns true if the alarm has rung or the
 * deadline has passed; the caller then diverts the NMI if it can.
 */
bool watchdog_claim(const struct cpu *cpu, bool is_claimed);
