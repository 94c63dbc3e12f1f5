/* The program's clocks, in nanoseconds. Deadlines are values of the TSC, or TASK_FOREVER. */
#pragma once

#include "kernel/linux/abi.h"

#define NS_PER_MICROSECOND     UINT64_C(1000)
#define NS_PER_MILLISECOND     UINT64_C(1000000)
#define CLOCK_TICKS_PER_SECOND 100 /* the unit of times() and of /proc */
#define NS_PER_CLOCK_TICK      (NS_PER_SECOND / CLOCK_TICKS_PER_SECOND)

void clock_start(int64_t wall_seconds);
uint64_t clock_wall_at_start(void);
uint64_t clock_from_ticks(uint64_t ticks);
uint64_t clock_monotonic(void);
uint64_t clock_wall(void);

/* Reads any clock that clock_gettime accepts. */
long clock_read(int clock, uint64_t *ns);
bool clock_counts_cpu_time(int clock);

/* Returns the ID of the thread whose CPU time the clock counts, or 0 for other clocks. */
int clock_thread(int clock);

uint64_t deadline_after(uint64_t ns);

/* Converts a time-out of poll or epoll, where a negative value means to wait forever. */
uint64_t deadline_after_milliseconds(int milliseconds);

/* Converts the program's timespec, where null means forever. An absolute time is on `clock`. */
long deadline_in(uint64_t *deadline, uint64_t address, int clock, bool absolute);
uint64_t deadline_remaining(uint64_t deadline);

/* These validate the fields, and cap times at 272 years so that sums cannot overflow. */
long timespec_to_ns(struct timespec time, uint64_t *ns);
long timeval_to_ns(struct timeval time, uint64_t *ns);

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){(long)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline struct timeval to_timeval(uint64_t ns)
{
	return (struct timeval){(long)(ns / NS_PER_SECOND),
				(long)(ns % NS_PER_SECOND / NS_PER_MICROSECOND)};
}
