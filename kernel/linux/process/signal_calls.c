/* The calls that send, block and wait for signals. */
#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

long sys_rt_sigaction(int signal, uint64_t address, uint64_t old_address, size_t set_size)
{
	struct process *process = current_process();
	struct thread *thread;

	if (signal < 1 || signal > SIGNALS || set_size != sizeof(sigset_t) ||
	    (address && SIGNAL(signal) & SIGNALS_FIXED))
		return -EINVAL;
	struct sigaction old = process->signals.actions[signal], action = old;

	if (address && copy_in(&action, address, sizeof(action)))
		return -EFAULT;
	process->signals.actions[signal] = action;
	if (address && signal_disposition(process, signal) == SIGNAL_IGNORED) {
		signal_discard(&process->signals.pending, SIGNAL(signal));
		TAILQ_FOREACH(thread, &process->threads, in_process)
			signal_discard(&thread->signals.pending, SIGNAL(signal));
	}
	return copy_out_optional(old_address, &old, sizeof(old));
}

long sys_rt_sigprocmask(unsigned how, uint64_t address, uint64_t old_address, size_t set_size)
{
	uint64_t old = current_thread()->signals.blocked, set;

	if (set_size != sizeof(set) || (address && how > SIG_SETMASK))
		return -EINVAL;
	if (address) {
		if (copy_in(&set, address, sizeof(set)))
			return -EFAULT;
		signal_set_mask(how == SIG_BLOCK     ? old | set
				: how == SIG_UNBLOCK ? old & ~set
						     : set);
	}
	return copy_out_optional(old_address, &old, sizeof(old));
}

long sys_rt_sigpending(uint64_t address)
{
	const struct thread *thread = current_thread();
	uint64_t set = (thread->signals.pending.set | thread->process->signals.pending.set) &
		       thread->signals.blocked;

	return copy_out(address, &set, sizeof(set));
}

long sys_pause(void)
{
	while (!wait_until(TASK_FOREVER))
		continue;
	return -ERESTARTNOHAND;
}

long sys_rt_sigsuspend(uint64_t address)
{
	return signal_set_temporary_mask(address) ?: sys_pause();
}

long sys_rt_sigtimedwait(uint64_t set_address, uint64_t info_address, uint64_t timeout)
{
	struct thread_signals *signals = &current_thread()->signals;
	uint64_t set, deadline;
	siginfo_t info;
	long error = copy_in(&set, set_address, sizeof(set))
			     ?: deadline_in(&deadline, timeout, CLOCK_MONOTONIC, false);

	while (!error && !signal_take(set & ~SIGNALS_FIXED, &info)) {
		signals->awaited = set;
		error = wait_until(deadline);
		signals->awaited = 0;
	}
	if (error)
		return error == -ETIMEDOUT ? -EAGAIN : error == -ERESTARTSYS ? -EINTR : error;
	return copy_out_optional(info_address, &info, sizeof(info)) ?: info.si_signo;
}

/* Signal 0 only asks whether there is a receiver. */
static long send_to_process(struct process *process, const siginfo_t *info)
{
	if (process && info->si_signo)
		signal_process(process, info);
	return process ? 0 : -ESRCH;
}

long signal_processes(int id, const siginfo_t *info)
{
	struct process *self = current_process(), *process;
	long result = -ESRCH;

	if ((unsigned)info->si_signo > SIGNALS)
		return -EINVAL;
	if (id > 0)
		return send_to_process(process_find(id), info);
	LIST_FOREACH(process, &all_processes, in_all) {
		if (id == -1 ? process != self : -process->group == (id ?: -self->group))
			result = send_to_process(process, info);
	}
	return result;
}

static long send_to_thread(int process_id, int id, const siginfo_t *info)
{
	if (id <= 0 || process_id < 0 || (unsigned)info->si_signo > SIGNALS)
		return -EINVAL;
	struct thread *thread = thread_find(id);

	if (!thread || (process_id && thread->process->id != process_id))
		return -ESRCH;
	if (info->si_signo)
		signal_thread(thread, info);
	return 0;
}

long sys_kill(int id, int signal)
{
	siginfo_t info = signal_from_here(signal, SI_USER);

	return signal_processes(id, &info);
}

long sys_tgkill(int process_id, int id, int signal)
{
	siginfo_t info = signal_from_here(signal, SI_TKILL);

	return send_to_thread(process_id, id, &info);
}

static long info_in(siginfo_t *info, uint64_t address, int signal)
{
	long error = copy_in(info, address, sizeof(*info));

	info->si_signo = signal;
	return error;
}

long sys_rt_sigqueueinfo(int id, int signal, uint64_t address)
{
	siginfo_t info;

	return id <= 0 ? -ESRCH : info_in(&info, address, signal) ?: signal_processes(id, &info);
}

long sys_rt_tgsigqueueinfo(int process_id, int id, int signal, uint64_t address)
{
	siginfo_t info;

	return info_in(&info, address, signal) ?: send_to_thread(process_id, id, &info);
}
