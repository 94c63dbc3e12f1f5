/* Timers that send signals: alarm, setitimer and timer_create. */
#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/linux.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

/* Bounds on how often the alarm rings, so that the program still gets to run. */
#define SHORTEST_INTERVAL (10 * NS_PER_MICROSECOND)
#define CPU_TIME_STEP     (100 * NS_PER_MICROSECOND)

struct timer {
	int id; /* negative for those of setitimer */
	struct process *process;
	int clock;
	int clock_thread; /* whose CPU time it counts, or 0 for the process's */
	int receiver;     /* a thread, or 0 for the process */
	siginfo_t info;   /* sends nothing if the signal is 0 */
	uint64_t due;     /* in monotonic or CPU time; 0 if stopped */
	uint64_t interval;
	LIST_ENTRY(timer) in_process;
};

static uint64_t timer_now(const struct timer *timer)
{
	if (!clock_counts_cpu_time(timer->clock))
		return clock_monotonic();
	if (!timer->clock_thread)
		return process_cpu_time(timer->process);
	const struct thread *thread = thread_find(timer->clock_thread);

	return thread ? thread_cpu_time(thread) : 0;
}

static void fire(struct timer *timer, uint64_t now)
{
	struct thread *thread = timer->receiver ? thread_find(timer->receiver) : NULL;
	uint64_t pending =
		thread ? thread->signals.pending.set : timer->process->signals.pending.set;
	uint64_t missed = timer->interval ? (now - timer->due) / timer->interval : 0;

	timer->due = timer->interval ? timer->due + (missed + 1) * timer->interval : 0;
	if (!timer->info.si_signo || pending & SIGNAL(timer->info.si_signo))
		return;
	if (timer->id >= 0)
		timer->info.si_overrun = (int)min_u64(missed, INT32_MAX);
	if (thread)
		signal_thread(thread, &timer->info);
	else if (!timer->receiver)
		signal_process(timer->process, &timer->info);
}

/* Fires the timer if it is due, and returns how soon it next could be. */
static uint64_t check(struct timer *timer)
{
	uint64_t now = timer->due ? timer_now(timer) : 0;

	if (timer->due && now >= timer->due)
		fire(timer, now);
	if (!timer->due)
		return UINT64_MAX;
	if (clock_counts_cpu_time(timer->clock))
		return max_u64((timer->due - now) / cpu_count(), CPU_TIME_STEP);
	return max_u64(timer->due - now, timer->interval ? SHORTEST_INTERVAL : 0);
}

void linux_alarm(void)
{
	uint64_t soonest = UINT64_MAX;
	struct process *process;
	struct timer *timer;

	LIST_FOREACH(process, &all_processes, in_all) {
		LIST_FOREACH(timer, &process->timers, in_process)
			soonest = min_u64(soonest, check(timer));
	}
	task_set_alarm(deadline_after(soonest));
}

static void timer_remove(struct timer *timer)
{
	bool running = timer->due;

	LIST_REMOVE(timer, in_process);
	heap_free(timer);
	if (running)
		linux_alarm();
}

void timers_remove(struct process *process, bool all)
{
	for (struct timer *timer = LIST_FIRST(&process->timers), *next; timer; timer = next) {
		next = LIST_NEXT(timer, in_process);
		if (all || timer->id >= 0)
			timer_remove(timer);
	}
}

static struct timer *timer_find(int id)
{
	struct timer *timer;

	LIST_FOREACH(timer, &current_process()->timers, in_process) {
		if (timer->id == id)
			break;
	}
	return timer;
}

static struct timer *timer_add(int id, int clock, siginfo_t info)
{
	struct timer *timer = NEW(struct timer);

	*timer = (struct timer){
		.id = id, .process = current_process(), .clock = clock, .info = info};
	LIST_INSERT_HEAD(&timer->process->timers, timer, in_process);
	return timer;
}

static uint64_t timer_left(const struct timer *timer)
{
	uint64_t now = timer_now(timer);

	return timer->due ? max_u64(timer->due - min_u64(timer->due, now), NS_PER_MICROSECOND) : 0;
}

static void timer_set(struct timer *timer, uint64_t delay, uint64_t interval)
{
	timer->due = delay ? timer_now(timer) + delay : 0;
	timer->interval = delay ? interval : 0;
	linux_alarm();
}

static struct timer *interval_timer(unsigned which)
{
	static const int signals[] = {
		[ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
	int id = -1 - (int)which;

	return timer_find(id)
		       ?: timer_add(id,
				    which == ITIMER_REAL ? CLOCK_MONOTONIC
							 : CLOCK_PROCESS_CPUTIME_ID,
				    signal_from_kernel(signals[which], SI_KERNEL));
}

static long sys_getitimer(unsigned which, uint64_t address)
{
	if (which > ITIMER_PROF)
		return -EINVAL;
	const struct timer *timer = interval_timer(which);
	struct itimerval setting = {to_timeval(timer->interval), to_timeval(timer_left(timer))};

	return copy_out_optional(address, &setting, sizeof(setting));
}

static long sys_setitimer(unsigned which, uint64_t address, uint64_t old_address)
{
	struct itimerval setting = {0};
	uint64_t delay, interval;
	long error = (address ? copy_in(&setting, address, sizeof(setting)) : 0)
			     ?: timeval_to_ns(setting.it_value, &delay) ?: timeval_to_ns(setting.it_interval, &interval)
			     ?: sys_getitimer(which, old_address);

	if (!error)
		timer_set(interval_timer(which), delay, interval);
	return error;
}

static long sys_alarm(unsigned seconds)
{
	struct timer *timer = interval_timer(ITIMER_REAL);
	uint64_t left = timer_left(timer);

	timer_set(timer, seconds * NS_PER_SECOND, 0);
	return left ? (long)max_u64((left + NS_PER_SECOND / 2) / NS_PER_SECOND, 1) : 0;
}

static long event_in(sigevent_t *event, uint64_t address)
{
	if (copy_in(event, address, sizeof(*event)))
		return -EFAULT;
	if (event->sigev_notify == SIGEV_NONE) {
		event->sigev_signo = 0;
		return 0;
	}
	if (event->sigev_notify == SIGEV_THREAD_ID &&
	    process_find(event->sigev_notify_thread_id) != current_process())
		return -EINVAL;
	return event->sigev_signo < 1 || event->sigev_signo > SIGNALS ? -EINVAL : 0;
}

static long sys_timer_create(int clock, uint64_t event_address, uint64_t id_address)
{
	static int made;
	sigevent_t event = {.sigev_signo = SIGALRM, .sigev_value.sival_int = made};
	uint64_t now;
	long error = clock_read(clock, &now) ?: (event_address ? event_in(&event, event_address) : 0)
			     ?: copy_out(id_address, &made, sizeof(made));

	if (error)
		return error;
	struct timer *timer =
		timer_add(made++, clock, signal_from_kernel(event.sigev_signo, SI_TIMER));

	timer->info.si_tid = timer->id;
	timer->info.si_value = event.sigev_value;
	timer->receiver = event.sigev_notify == SIGEV_THREAD_ID ? event.sigev_notify_thread_id : 0;
	timer->clock_thread = clock_thread(clock);
	return 0;
}

static struct timer *created_timer(int id)
{
	return id < 0 ? NULL : timer_find(id);
}

static long sys_timer_gettime(int id, uint64_t address)
{
	const struct timer *timer = created_timer(id);

	if (!timer)
		return -EINVAL;
	struct itimerspec setting = {to_timespec(timer->interval), to_timespec(timer_left(timer))};

	return copy_out_optional(address, &setting, sizeof(setting));
}

static long sys_timer_settime(int id, int flags, uint64_t address, uint64_t old_address)
{
	struct itimerspec setting;
	uint64_t delay, interval, now = 0;
	long error = copy_in(&setting, address, sizeof(setting)) ?: timespec_to_ns(setting.it_value, &delay)
			     ?: timespec_to_ns(setting.it_interval, &interval) ?: sys_timer_gettime(id, old_address);

	if (error)
		return error;
	struct timer *timer = created_timer(id);

	if (flags & TIMER_ABSTIME)
		clock_read(timer->clock, &now);
	timer_set(timer, delay > now ? delay - now : delay != 0, interval);
	return 0;
}

static long sys_timer_getoverrun(int id)
{
	const struct timer *timer = created_timer(id);

	return timer ? timer->info.si_overrun : -EINVAL;
}

static long sys_timer_delete(int id)
{
	struct timer *timer = created_timer(id);

	if (!timer)
		return -EINVAL;
	timer_remove(timer);
	return 0;
}

const struct call timer_calls[] = {
	CALL(alarm),         CALL(getitimer),     CALL(setitimer),        CALL(timer_create),
	CALL(timer_gettime), CALL(timer_settime), CALL(timer_getoverrun), CALL(timer_delete),
	END_OF_CALLS,
};
