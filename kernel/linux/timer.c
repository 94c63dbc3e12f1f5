/* The queue of running timers, ordered by when each must next be checked. */
#include "kernel/linux/timer.h"

#include "kernel/linux/linux.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

/* These limit how often the alarm fires, so that the program still gets to run. */
#define SHORTEST_INTERVAL (10 * NS_PER_MICROSECOND)
#define CPU_TIME_STEP     (100 * NS_PER_MICROSECOND)

static RB_HEAD(timer_tree, timer) running;

/* This never returns 0, so the tree accepts several timers with the same time. */
static int compare_checks(const struct timer *a, const struct timer *b)
{
	return a->next_check < b->next_check ? -1 : 1;
}

RB_GENERATE_INTERNAL(timer_tree, timer, in_running, compare_checks, static inline)

static uint64_t timer_now(const struct timer *timer)
{
	if (!clock_counts_cpu_time(timer->clock))
		return clock_monotonic();
	if (!timer->clock_thread)
		return process_cpu_time(timer->process);
	const struct thread *thread = thread_find(timer->clock_thread);

	return thread ? thread_cpu_time(thread) : 0;
}

/* Expires the timer if it is due. Returns the least time until it can be due again. */
static uint64_t check(struct timer *timer)
{
	uint64_t now = timer_now(timer);

	if (now >= timer->due) {
		uint64_t count = 1 + (timer->interval ? (now - timer->due) / timer->interval : 0);

		timer->due = timer->interval ? timer->due + count * timer->interval : 0;
		timer->expire(timer, count);
	}
	if (!timer->due)
		return UINT64_MAX;
	if (clock_counts_cpu_time(timer->clock))
		return max_u64((timer->due - now) / cpu_count(), CPU_TIME_STEP);
	return max_u64(timer->due - now, timer->interval ? SHORTEST_INTERVAL : 0);
}

/* Checks a timer that is not in the tree, and inserts it if it is still running. */
static void check_and_queue(struct timer *timer)
{
	uint64_t delay = check(timer), now = clock_monotonic();

	timer->next_check = now + min_u64(delay, UINT64_MAX - now);
	if (timer->due)
		RB_INSERT(timer_tree, &running, timer);
}

void linux_alarm(void)
{
	ASSERT(kernel_lock_is_held());
	uint64_t now = clock_monotonic();
	struct timer *first;

	while ((first = RB_MIN(timer_tree, &running)) && first->next_check <= now) {
		RB_REMOVE(timer_tree, &running, first);
		check_and_queue(first);
	}
	now = clock_monotonic();
	task_set_alarm(first ? deadline_after(first->next_check - min_u64(first->next_check, now))
			     : TASK_FOREVER);
}

void timer_set(struct timer *timer, uint64_t delay, uint64_t interval)
{
	if (!delay && !timer->due)
		return;
	if (timer->due)
		RB_REMOVE(timer_tree, &running, timer);
	timer->due = delay ? timer_now(timer) + delay : 0;
	timer->interval = delay ? interval : 0;
	if (delay)
		check_and_queue(timer);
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
