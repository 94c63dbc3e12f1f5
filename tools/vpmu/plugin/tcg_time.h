/* What the guest's clocks need of QEMU beyond the plugin interface. Times are in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TIME_NEVER INT64_MAX

/*
 * Puts `read` in the place of QEMU's instruction clock, which drives the TSC and every device. Any
 * of QEMU's threads may call it. Returns false and changes nothing if QEMU runs without -icount.
 * Otherwise all CPUs share one thread, and the functions below may be used.
 */
bool tcg_replace_clock(int64_t (*read)(void));

/* When the next timer of any device is due, if the clock now reads `now`; or TIME_NEVER. */
int64_t tcg_next_timer(int64_t now);

/* Whether the CPU is halted, with nothing pending that would wake it. */
bool tcg_is_idle(unsigned cpu_index);
bool tcg_all_idle(void);

/* Makes QEMU leave this CPU before its next block, run the timers that are due, and try the next.
 */
void tcg_end_slice(unsigned cpu_index);

/*
 * QEMU gives a CPU a budget of instructions, by its own idea of when the next timer is due, and
 * cuts the block in which that runs out. This lets the CPU that is about to run go on until its
 * slice ends.
 */
void tcg_extend_budget(unsigned cpu_index);
