/* Reading the program's clocks, converting times to deadlines, and sleeping. */
#include "kernel/linux/clock.h"

#include "arch/x86/tsc.h"
#include "kernel/linux/calls.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"
#include "kernel/sched/run.h"

#define MAX_SECONDS (UINT64_C(1) << 33)
#define ENDLESS_NS  (NS_PER_SECOND << 29) /* 17 years */

/* A negative clock ID is a CPU-time clock: an inverted PID or TID, followed by these bits. */
#define CPU_CLOCK_SHIFT  3
#define CPU_CLOCK_THREAD 4
#define CPU_CLOCK_KIND   3 /* with both bits set, it is no CPU-time clock */

static uint64_t wall_at_start;

void clock_start(int64_t wall_seconds)
{
	wall_at_start = (uint64_t)wall_seconds * NS_PER_SECOND;
}

uint64_t clock_wall_at_start(void)
{
	return wall_at_start;
}

uint64_t clock_from_ticks(uint64_t ticks)
{
	return tsc_to_ns(ticks) << current_run.variation.clock_shift;
}

uint64_t clock_monotonic(void)
{
	return clock_from_ticks(rdtsc() - run_start_tsc());
}

uint64_t clock_wall(void)
{
	return wall_at_start + clock_monotonic();
}

bool clock_counts_cpu_time(int clock)
{
	return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

int clock_thread(int clock)
{
	if (clock < 0 && clock & CPU_CLOCK_THREAD)
		return ~(clock >> CPU_CLOCK_SHIFT) ?: (int)current_task()->tid;
	return clock == CLOCK_THREAD_CPUTIME_ID ? (int)current_task()->tid : 0;
}

static long read_cpu_time(int clock, uint64_t *ns)
{
	const struct thread *thread = thread_find(clock < 0 ? ~(clock >> CPU_CLOCK_SHIFT) : 0);

	if (!thread || (clock < 0 && (clock & CPU_CLOCK_KIND) == CPU_CLOCK_KIND))
		return -EINVAL;
	*ns = clock_thread(clock) ? thread_cpu_time(thread) : process_cpu_time(thread->process);
	return 0;
}

long clock_read(int clock, uint64_t *ns)
{
	switch (clock) {
	case CLOCK_REALTIME:
	case CLOCK_REALTIME_COARSE:
	case CLOCK_TAI:
		*ns = clock_wall();
		return 0;
	case CLOCK_MONOTONIC:
	case CLOCK_MONOTONIC_RAW:
	case CLOCK_MONOTONIC_COARSE:
	case CLOCK_BOOTTIME:
		*ns = clock_monotonic();
		return 0;
	default:
		return clock_counts_cpu_time(clock) ? read_cpu_time(clock, ns) : -EINVAL;
	}
}

long timespec_to_ns(struct timespec time, uint64_t *ns)
{
	if (time.tv_sec < 0 || (uint64_t)time.tv_nsec >= NS_PER_SECOND)
		return -EINVAL;
	*ns = min_u64((uint64_t)time.tv_sec, MAX_SECONDS) * NS_PER_SECOND + (uint64_t)time.tv_nsec;
	return 0;
}

long timeval_to_ns(struct timeval time, uint64_t *ns)
{
	if ((uint64_t)time.tv_usec >= NS_PER_SECOND / NS_PER_MICROSECOND)
		return -EINVAL;
	return timespec_to_ns(
		(struct timespec){time.tv_sec, time.tv_usec * (long)NS_PER_MICROSECOND}, ns);
}

uint64_t deadline_after(uint64_t ns)
{
	if (ns >= ENDLESS_NS)
		return TASK_FOREVER;
	/* The conversions to and from ticks round down, so add a margin to never wake early. */
	return ns ? tsc_deadline(((ns + (ns >> 24)) >> current_run.variation.clock_shift) + 2) : 0;
}

uint64_t deadline_after_milliseconds(int milliseconds)
{
	if (milliseconds < 0)
		return TASK_FOREVER;
	return deadline_after((uint64_t)milliseconds * NS_PER_MILLISECOND);
}

long deadline_in(uint64_t *deadline, uint64_t address, int clock, bool absolute)
{
	struct timespec time;
	uint64_t ns, now = 0;

	*deadline = TASK_FOREVER;
	if (!address)
		return 0;
	if (copy_in(&time, address, sizeof(time)))
		return -EFAULT;
	if (timespec_to_ns(time, &ns) || (absolute && clock_read(clock, &now)))
		return -EINVAL;
	*deadline = deadline_after(ns - min_u64(ns, now));
	return 0;
}

uint64_t deadline_remaining(uint64_t deadline)
{
	if (deadline == TASK_FOREVER)
		return ENDLESS_NS;
	return clock_from_ticks(deadline - min_u64(deadline, rdtsc()));
}

long sys_clock_gettime(int clock, uint64_t address)
{
	uint64_t ns;

	if (clock_read(clock, &ns))
		return -EINVAL;
	struct timespec time = to_timespec(ns);

	return copy_out(address, &time, sizeof(time));
}

long sys_clock_getres(int clock, uint64_t address)
{
	struct timespec resolution = {.tv_nsec = 1};
	uint64_t ns;

	return clock_read(clock, &ns)
		       ?: copy_out_optional(address, &resolution, sizeof(resolution));
}

long sys_gettimeofday(uint64_t time_address, uint64_t zone_address)
{
	struct timeval time = to_timeval(clock_wall());
	struct timezone zone = {0};

	return copy_out_optional(time_address, &time, sizeof(time))
		       ?: copy_out_optional(zone_address, &zone, sizeof(zone));
}

long sys_time(uint64_t address)
{
	long seconds = to_timespec(clock_wall()).tv_sec;

	return copy_out_optional(address, &seconds, sizeof(seconds)) ?: seconds;
}

long sys_clock_nanosleep(int clock, int flags, uint64_t address, uint64_t rest_address)
{
	uint64_t deadline, now;
	long error;

	if (clock_counts_cpu_time(clock) || clock_read(clock, &now))
		return -EINVAL;
	error = address ? deadline_in(&deadline, address, clock, flags & TIMER_ABSTIME) : -EFAULT;
	if (error)
		return error;
	while (!error)
		error = wait_until(deadline);
	if (error == -ETIMEDOUT)
		return 0;
	struct timespec rest = to_timespec(deadline_remaining(deadline));

	if (!(flags & TIMER_ABSTIME) && copy_out_optional(rest_address, &rest, sizeof(rest)))
		return -EFAULT;
	return -ERESTARTNOHAND;
}
