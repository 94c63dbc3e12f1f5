/* A thread's pending work before it resumes the program: exiting, stopping or taking signals. */
#include "kernel/linux/calls.h"
#include "kernel/linux/linux.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"
#include "kernel/profile/profile.h"

#define SYSCALL_LENGTH 2

/* Restarts an interrupted system call, or fails it with EINTR. `flags` are the handler's. */
static void restart_or_fail_call(struct trap_frame *frame, bool handled, uint64_t flags)
{
	long result = (long)frame->rax;

	if (frame->vector != VECTOR_SYSTEM_CALL || frame->error == NOT_A_CALL ||
	    (result != -ERESTARTSYS && result != -ERESTARTNOHAND))
		return;
	if (handled && (result == -ERESTARTNOHAND || !(flags & SA_RESTART))) {
		frame->rax = (uint64_t)-EINTR;
		return;
	}
	frame->rax = frame->error;
	frame->rip -= SYSCALL_LENGTH;
}

static void handle(struct trap_frame *frame, const siginfo_t *info)
{
	struct thread *thread = current_thread();
	struct sigaction *action = &thread->process->signals.actions[info->si_signo];

	restart_or_fail_call(frame, true, action->sa_flags);
	if (!signal_enter_handler(frame, info)) {
		siginfo_t failure =
			info->si_signo == SIGSEGV ? *info : signal_from_kernel(SIGSEGV, SI_KERNEL);

		if (info->si_signo == SIGSEGV)
			action->sa_handler = SIG_DFL;
		signal_force(&failure);
		return;
	}
	thread->signals.has_saved_mask = false;
	signal_set_mask(thread->signals.blocked | action->sa_mask |
			(action->sa_flags & SA_NODEFER ? 0 : SIGNAL(info->si_signo)));
	if (action->sa_flags & SA_RESETHAND)
		action->sa_handler = SIG_DFL;
}

static void deliver(struct trap_frame *frame, const siginfo_t *info)
{
	struct process *process = current_process();

	switch (signal_disposition(process, info->si_signo)) {
	case SIGNAL_HANDLED:
		handle(frame, info);
		break;
	case SIGNAL_IGNORED:
		break;
	case SIGNAL_STOPS:
		process->stopped = true;
		process->status = info->si_signo << 8 | STATUS_STOPPED;
		process_interrupt(process);
		process_report(process);
		break;
	case SIGNAL_CRASHES:
		signal_report_crash(info, frame);
		__attribute__((fallthrough));
	case SIGNAL_ENDS:
		process_end(process, info->si_signo);
	}
}

void linux_do_pending_work(struct trap_frame *frame)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	struct thread *thread = current_thread();
	siginfo_t info;

	if (!thread->process->program)
		exec_first();
	copy_out_optional(thread->set_id_at, &thread->task.tid, sizeof(thread->task.tid));
	thread->set_id_at = 0;
	if (thread->is_renamed)
		profile_rename(thread->name);
	thread->is_renamed = false;
	affinity_enforce();
	while (thread_has_signal(thread)) {
		if (thread_must_exit(thread))
			thread_exit();
		if (thread->process->stopped)
			task_sleep(TASK_FOREVER);
		else if (signal_take(~thread->signals.blocked, &info))
			deliver(frame, &info);
	}
	restart_or_fail_call(frame, false, 0);
	signal_restore_mask();
}
