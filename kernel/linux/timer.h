/* Timers on the program's clocks, which share the kernel's one alarm. */
#pragma once

#include <bsd/sys/tree.h>

#include "kernel/linux/clock.h"

/* The owner fills in the first four fields, and stops the timer before freeing it. */
struct timer {
	/*
	 * Runs in any task or none, and may not set a timer. `count` is 1 plus the periods missed.
	 */
	void (*ring)(struct timer *timer, uint64_t count);
	int clock;
	int clock_thread;        /* whose CPU time it counts, or 0 */
	struct process *process; /* the same, if there is no such thread */
	uint64_t due;            /* in monotonic or CPU time; 0 if stopped */
	uint64_t interval;
	uint64_t next_check; /* in monotonic time; it cannot be due before then */
	RB_ENTRY(timer) in_running;
};

/* A delay of 0 stops it. */
void timer_set(struct timer *timer, uint64_t delay, uint64_t interval);
uint64_t timer_left(const struct timer *timer);

/* The same with the program's itimerspec. A null address for a result is ignored. */
long timer_setting_in(struct timer *timer, bool absolute, uint64_t address, uint64_t old_address);
long timer_setting_out(const struct timer *timer, uint64_t address);
