/* Timers on the program's clocks, which share the kernel's one alarm. */
#pragma once

#include <bsd/sys/tree.h>

#include "kernel/linux/clock.h"

/* The owner fills in the first four fields, and stops the timer before freeing it. */
struct timer {
	/*
	 * Called on expiry, in any task or outside one. It must not set a timer. `count` is 1 plus
	 * the number of periods that were missed.
	 */
	void (*expire)(struct timer *timer, uint64_t count);
	int clock;
	int clock_thread;        /* whose CPU time it counts, or 0 */
	struct process *process; /* whose CPU time it counts if clock_thread is 0 */
	uint64_t due;            /* in monotonic or CPU time; 0 if stopped */
	uint64_t interval;
	uint64_t next_check; /* in monotonic time; it cannot be due before then */
	RB_ENTRY(timer) in_running;
};

/* Starts the timer, or stops it if `delay` is 0. */
void timer_set(struct timer *timer, uint64_t delay, uint64_t interval);
uint64_t timer_left(const struct timer *timer);

/* These set or read a timer through the program's itimerspec. Results may be null. */
long timer_setting_in(struct timer *timer, bool absolute, uint64_t address, uint64_t old_address);
long timer_setting_out(const struct timer *timer, uint64_t address);
