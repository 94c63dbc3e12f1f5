/* Timers that send signals: alarm, setitimer and timer_create. */
#include "kernel/linux/calls.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/timer.h"
#include "kernel/linux/user.h"

struct signal_timer {
	struct timer timer;
	int id;         /* negative for those of setitimer */
	int receiver;   /* a thread, or 0 for the process */
	siginfo_t info; /* no signal is sent if si_signo is 0 */
	LIST_ENTRY(signal_timer) in_process;
};

static void send_signal(struct timer *timer, uint64_t count)
{
	struct signal_timer *sender = CONTAINER_OF(timer, struct signal_timer, timer);
	struct thread *thread = sender->receiver ? thread_find(sender->receiver) : NULL;
	uint64_t pending =
		thread ? thread->signals.pending.set : timer->process->signals.pending.set;

	if (!sender->info.si_signo || pending & SIGNAL(sender->info.si_signo))
		return;
	if (sender->id >= 0)
		sender->info.si_overrun = (int)min_u64(count - 1, INT32_MAX);
	if (thread)
		signal_thread(thread, &sender->info);
	else if (!sender->receiver)
		signal_process(timer->process, &sender->info);
}

static struct signal_timer *add(int id, int clock, siginfo_t info)
{
	struct signal_timer *sender = NEW(struct signal_timer);

	sender->timer = (struct timer){.expire = send_signal,
				       .clock = clock,
				       .clock_thread = clock_thread(clock),
				       .process = current_process()};
	sender->id = id;
	sender->info = info;
	LIST_INSERT_HEAD(&current_process()->timers, sender, in_process);
	return sender;
}

static struct signal_timer *find(int id)
{
	struct signal_timer *sender;

	LIST_FOREACH(sender, &current_process()->timers, in_process) {
		if (sender->id == id)
			break;
	}
	return sender;
}

static long discard(struct signal_timer *sender)
{
	timer_set(&sender->timer, 0, 0);
	LIST_REMOVE(sender, in_process);
	heap_free(sender);
	return 0;
}

void timers_remove(struct process *process, bool all)
{
	for (struct signal_timer *sender = LIST_FIRST(&process->timers), *next; sender;
	     sender = next) {
		next = LIST_NEXT(sender, in_process);
		if (all || sender->id >= 0)
			discard(sender);
	}
}

static struct timer *interval_timer(unsigned which)
{
	static const int signals[] = {
		[ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
	int id = -1 - (int)which,
	    clock = which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;

	return &(find(id) ?: add(id, clock, signal_from_kernel(signals[which], SI_KERNEL)))->timer;
}

long sys_getitimer(unsigned which, uint64_t address)
{
	if (which > ITIMER_PROF)
		return -EINVAL;
	const struct timer *timer = interval_timer(which);
	struct itimerval setting = {to_timeval(timer->interval), to_timeval(timer_left(timer))};

	return copy_out_optional(address, &setting, sizeof(setting));
}

long sys_setitimer(unsigned which, uint64_t address, uint64_t old_address)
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

long sys_alarm(unsigned seconds)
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

long sys_timer_create(int clock, uint64_t event_address, uint64_t id_address)
{
	static int made;
	sigevent_t event = {.sigev_signo = SIGALRM, .sigev_value.sival_int = made};
	uint64_t now;
	long error = clock_read(clock, &now) ?: (event_address ? event_in(&event, event_address) : 0)
			     ?: copy_out(id_address, &made, sizeof(made));

	if (error)
		return error;
	struct signal_timer *sender =
		add(made++, clock, signal_from_kernel(event.sigev_signo, SI_TIMER));

	sender->info.si_tid = sender->id;
	sender->info.si_value = event.sigev_value;
	sender->receiver = event.sigev_notify == SIGEV_THREAD_ID ? event.sigev_notify_thread_id : 0;
	return 0;
}

static struct signal_timer *find_created(int id)
{
	return id < 0 ? NULL : find(id);
}

long sys_timer_gettime(int id, uint64_t address)
{
	const struct signal_timer *sender = find_created(id);

	return !sender ? -EINVAL : !address ? -EFAULT : timer_setting_out(&sender->timer, address);
}

long sys_timer_settime(int id, int flags, uint64_t address, uint64_t old_address)
{
	struct signal_timer *sender = find_created(id);

	return sender ? timer_setting_in(&sender->timer, flags & TIMER_ABSTIME, address,
					 old_address)
		      : -EINVAL;
}

long sys_timer_getoverrun(int id)
{
	const struct signal_timer *sender = find_created(id);

	return sender ? sender->info.si_overrun : -EINVAL;
}

long sys_timer_delete(int id)
{
	struct signal_timer *sender = find_created(id);

	return sender ? discard(sender) : -EINVAL;
}
