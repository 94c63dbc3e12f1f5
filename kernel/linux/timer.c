#include "kernel/linux/timer.h"

#include "kernel/linux/linux.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

/* Bounds on how often the alarm rings, so that the program still gets to run. */
#define SHORTEST_INTERVAL (10 * NS_PER_MICROSECOND)
#define CPU_TIME_STEP     (100 * NS_PER_MICROSECOND)

static LIST_HEAD(, timer) running;

static uint64_t timer_now(const struct timer *timer)
{
	if (!clock_counts_cpu_time(timer->clock))
		return clock_monotonic();
	if (!timer->clock_thread)
		return process_cpu_time(timer->process);
	const struct thread *thread = thread_find(timer->clock_thread);

	return thread ? thread_cpu_time(thread) : 0;
}

static void set_due(struct timer *timer, uint64_t due)
{
	if (timer->due && !due)
		LIST_REMOVE(timer, in_running);
	else if (due && !timer->due)
		LIST_INSERT_HEAD(&running, timer, in_running);
	timer->due = due;
}

/* Rings the timer if it is due, and returns how soon it next could be. */
static uint64_t check(struct timer *timer)
{
	uint64_t now = timer_now(timer);

	if (now >= timer->due) {
		uint64_t count = 1 + (timer->interval ? (now - timer->due) / timer->interval : 0);

		set_due(timer, timer->interval ? timer->due + count * timer->interval : 0);
		timer->ring(timer, count);
	}
	if (!timer->due)
		return UINT64_MAX;
	if (clock_counts_cpu_time(timer->clock))
		return max_u64((timer->due - now) / cpu_count(), CPU_TIME_STEP);
	return max_u64(timer->due - now, timer->interval ? SHORTEST_INTERVAL : 0);
}

void linux_alarm(void)
{
	uint64_t soonest = UINT64_MAX;

	for (struct timer *timer = LIST_FIRST(&running), *next; timer; timer = next) {
		next = LIST_NEXT(timer, in_running);
		soonest = min_u64(soonest, check(timer));
	}
	task_set_alarm(deadline_after(soonest));
}

void timer_set(struct timer *timer, uint64_t delay, uint64_t interval)
{
	if (!delay && !timer->due)
		return;
	set_due(timer, delay ? timer_now(timer) + delay : 0);
	timer->interval = delay ? interval : 0;
	linux_alarm();
}

uint64_t timer_left(const struct timer *timer)
{
	uint64_t now = timer_now(timer);

	return timer->due ? max_u64(timer->due - min_u64(timer->due, now), NS_PER_MICROSECOND) : 0;
}

long timer_setting_out(const struct timer *timer, uint64_t address)
{
	struct itimerspec setting = {to_timespec(timer->interval), to_timespec(timer_left(timer))};

	return copy_out_optional(address, &setting, sizeof(setting));
}

long timer_setting_in(struct timer *timer, bool absolute, uint64_t address, uint64_t old_address)
{
	struct itimerspec setting;
	uint64_t delay, interval, now = 0;
	long error = copy_in(&setting, address, sizeof(setting)) ?: timespec_to_ns(setting.it_value, &delay)
			     ?: timespec_to_ns(setting.it_interval, &interval) ?: timer_setting_out(timer, old_address);

	if (error)
		return error;
	if (absolute)
		clock_read(timer->clock, &now);
	timer_set(timer, delay > now ? delay - now : delay != 0, interval);
	return 0;
}
