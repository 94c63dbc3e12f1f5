/* Sending, queueing and blocking signals. pending.c delivers them. */
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

#define STOPPING (SIGNAL(SIGSTOP) | SIGNAL(SIGTSTP) | SIGNAL(SIGTTIN) | SIGNAL(SIGTTOU))
#define HARMLESS (SIGNAL(SIGCHLD) | SIGNAL(SIGCONT) | SIGNAL(SIGURG) | SIGNAL(SIGWINCH))
#define FAULTS \
	(SIGNAL(SIGILL) | SIGNAL(SIGTRAP) | SIGNAL(SIGBUS) | SIGNAL(SIGFPE) | SIGNAL(SIGSEGV))
#define CRASHING                                                                          \
	(FAULTS | SIGNAL(SIGQUIT) | SIGNAL(SIGABRT) | SIGNAL(SIGXCPU) | SIGNAL(SIGXFSZ) | \
	 SIGNAL(SIGSYS))

struct queued_signal {
	siginfo_t info;
	TAILQ_ENTRY(queued_signal) in_queue;
};

/* The padding reaches the program too, so it must not hold what was on the kernel's stack. */
siginfo_t signal_from_kernel(int signal, int code)
{
	siginfo_t info;

	memset(&info, 0, sizeof(info));
	info.si_signo = signal;
	info.si_code = code;
	return info;
}

siginfo_t signal_from_here(int signal, int code)
{
	siginfo_t info = signal_from_kernel(signal, code);

	info.si_pid = current_process()->id;
	info.si_uid = current_process()->credentials.user.real;
	return info;
}

enum disposition signal_disposition(const struct process *process, int signal)
{
	__sighandler_t handler = process->signals.actions[signal].sa_handler;

	if (handler != SIG_DFL)
		return handler == SIG_IGN ? SIGNAL_IGNORED : SIGNAL_HANDLED;
	if (SIGNAL(signal) & (HARMLESS | STOPPING))
		return SIGNAL(signal) & HARMLESS ? SIGNAL_IGNORED : SIGNAL_STOPS;
	return SIGNAL(signal) & CRASHING ? SIGNAL_CRASHES : SIGNAL_ENDS;
}

void signal_forget_handlers(struct process *process)
{
	for (int signal = 1; signal <= SIGNALS; signal++) {
		struct sigaction *action = &process->signals.actions[signal];

		*action = (struct sigaction){.sa_handler = action->sa_handler == SIG_IGN ? SIG_IGN
											 : SIG_DFL};
	}
}

static void enqueue(struct pending_signals *pending, const siginfo_t *info)
{
	if (pending->set & SIGNAL(info->si_signo) && info->si_signo < SIGRTMIN)
		return;
	struct queued_signal *queued = NEW(struct queued_signal);

	queued->info = *info;
	TAILQ_INSERT_TAIL(&pending->queue, queued, in_queue);
	pending->set |= SIGNAL(info->si_signo);
}

static struct queued_signal *next_of(struct queued_signal *queued, int signal)
{
	while (queued && queued->info.si_signo != signal)
		queued = TAILQ_NEXT(queued, in_queue);
	return queued;
}

static bool dequeue(struct pending_signals *pending, uint64_t set, siginfo_t *info)
{
	set &= pending->set;
	if (!set)
		return false;
	int signal = __builtin_ctzll(set & FAULTS ?: set) + 1;
	struct queued_signal *queued = next_of(TAILQ_FIRST(&pending->queue), signal);

	*info = queued->info;
	if (!next_of(TAILQ_NEXT(queued, in_queue), signal))
		pending->set &= ~SIGNAL(signal);
	TAILQ_REMOVE(&pending->queue, queued, in_queue);
	heap_free(queued);
	return true;
}

bool signal_take(uint64_t set, siginfo_t *info)
{
	return dequeue(&current_thread()->signals.pending, set, info) ||
	       dequeue(&current_process()->signals.pending, set, info);
}

void signal_discard(struct pending_signals *pending, uint64_t set)
{
	siginfo_t info;

	while (dequeue(pending, set, &info))
		continue;
}

/* Applies the immediate effects of SIGKILL and SIGCONT. Returns whether to queue the signal. */
static bool take_effect(struct process *process, const struct thread *receiver, int signal)
{
	DEBUG_ASSERT(signal >= 1 && signal <= SIGNALS);
	if (signal == SIGKILL) {
		process_end(process, SIGKILL);
		return false;
	}
	if (signal == SIGCONT) {
		signal_discard(&process->signals.pending, STOPPING);
		if (process->stopped) {
			process->stopped = false;
			process->status = STATUS_CONTINUED;
			process_interrupt(process);
			process_report(process);
		}
	}
	return signal_disposition(process, signal) != SIGNAL_IGNORED ||
	       receiver->signals.blocked & SIGNAL(signal);
}

static uint64_t wanted_by(const struct thread *thread)
{
	return ~thread->signals.blocked | thread->signals.awaited;
}

/* Interrupts enough threads that each process-wide signal in `set` has one to take it. */
static void offer(struct process *process, uint64_t set)
{
	for (struct thread *thread = TAILQ_FIRST(&process->threads); thread && set;
	     thread = TAILQ_NEXT(thread, in_process)) {
		if (set & wanted_by(thread))
			task_interrupt(&thread->task);
		set &= ~wanted_by(thread);
	}
}

void signal_thread(struct thread *thread, const siginfo_t *info)
{
	if (!take_effect(thread->process, thread, info->si_signo))
		return;
	enqueue(&thread->signals.pending, info);
	channel_changed(&thread->process->signal_arrivals);
	if (wanted_by(thread) & SIGNAL(info->si_signo))
		task_interrupt(&thread->task);
}

void signal_process(struct process *process, const siginfo_t *info)
{
	if (!process->thread_count ||
	    !take_effect(process, TAILQ_FIRST(&process->threads), info->si_signo))
		return;
	enqueue(&process->signals.pending, info);
	channel_changed(&process->signal_arrivals);
	offer(process, SIGNAL(info->si_signo));
}

void signal_force(const siginfo_t *info)
{
	struct thread *thread = current_thread();
	struct sigaction *action = &thread->process->signals.actions[info->si_signo];

	if (thread->signals.blocked & SIGNAL(info->si_signo) || action->sa_handler == SIG_IGN)
		action->sa_handler = SIG_DFL;
	thread->signals.blocked &= ~SIGNAL(info->si_signo);
	signal_thread(thread, info);
}

void signal_set_mask(uint64_t blocked)
{
	struct thread *thread = current_thread();
	uint64_t shared = thread->process->signals.pending.set;

	thread->signals.blocked = blocked & ~SIGNALS_FIXED;
	if (unlikely(shared & blocked))
		offer(thread->process, shared & blocked);
	if (unlikely((shared | thread->signals.pending.set) & ~blocked))
		thread->task.pending_work |= PENDING_PROGRAM;
}

long signal_set_temporary_mask(uint64_t address)
{
	struct thread_signals *signals = &current_thread()->signals;
	uint64_t mask;

	if (copy_in(&mask, address, sizeof(mask)))
		return -EFAULT;
	signals->saved_mask = signals->blocked;
	signals->has_saved_mask = true;
	signal_set_mask(mask);
	return 0;
}

void signal_restore_mask(void)
{
	struct thread_signals *signals = &current_thread()->signals;

	if (signals->has_saved_mask)
		signal_set_mask(signals->saved_mask);
	signals->has_saved_mask = false;
}
