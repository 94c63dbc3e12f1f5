/* The exit of threads and processes. The run ends when the first process exits. */
#include "arch/x86/instructions.h"
#include "kernel/link/print.h"
#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/profile/profile.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

/* How long other processes may outlive the first, and how often to check on them. */
#define GRACE_NS      NS_PER_SECOND
#define GRACE_STEP_NS NS_PER_MILLISECOND

void process_end(struct process *process, int status)
{
	if (!process->thread_count || (process->ending && !process->survivor))
		return;
	process->ending = true;
	process->survivor = NULL;
	process->stopped = false;
	process_set_waitable(process, false);
	process->status = status;
	process_interrupt(process);
}

void thread_leave_memory(void)
{
	struct thread *thread = current_thread();
	struct process *process = thread->process;

	if (thread->robust_list)
		futex_release_robust(thread->robust_list);
	if (thread->clear_id_at && (process->thread_count > 1 || process->vm->users > 1))
		futex_store_and_wake(thread->clear_id_at, 0);
	thread->robust_list = thread->clear_id_at = 0;
	if (process->vfork_parent && process->thread_count == 1) {
		process->vfork_parent->vfork_child = NULL;
		task_wake(&process->vfork_parent->task);
		process->vfork_parent = NULL;
	}
}

/*
 * As under perf, the run ends with the first process. Other processes get a short grace period,
 * because they are often filters that have just seen the end of their input and still have output
 * to write.
 */
static void let_others_finish(void)
{
	uint64_t deadline = deadline_after(GRACE_NS);
	struct process *process;

	while (others_are_busy() && rdtsc() < deadline)
		task_sleep(deadline_after(GRACE_STEP_NS));
	profile_pause();
	LIST_FOREACH(process, &all_processes, in_all) {
		if (process->vm)
			process_log_arguments(process);
	}
	if (thread_count() > 1 && run_is_shown())
		notice("the run ends with the program; %u thread(s) of processes that it left "
		       "behind had not finished",
		       thread_count() - 1);
	profile_resume();
}

static void orphan_children(struct process *process)
{
	for (struct process *child = LIST_FIRST(&process->children), *next; child; child = next) {
		next = LIST_NEXT(child, in_parent);
		child->parent = NULL;
		if (!child->thread_count)
			process_free(child);
		else if (child->parent_death_signal)
			sys_kill(child->id, child->parent_death_signal);
	}
}

static void release_resources(struct process *process)
{
	process_log_arguments(process);
	descriptors_close_all();
	timers_remove(process, true);
	orphan_children(process);
	if (process_is_first(process))
		let_others_finish();
	process->usage.peak_resident = vm_peak_resident(process->vm);
	signal_discard(&process->signals.pending, UINT64_MAX);
	node_put(process->directory);
	node_put(process->program);
}

void process_report(struct process *process)
{
	struct process *parent = process->parent;
	bool dead = !process->thread_count;

	process_set_waitable(process, true);
	if (parent) {
		const struct sigaction *action = &parent->signals.actions[SIGCHLD];
		siginfo_t info = child_siginfo(process);

		info.si_signo = dead ? process->exit_signal : SIGCHLD;
		if (info.si_signo && (dead || !(action->sa_flags & SA_NOCLDSTOP)))
			signal_process(parent, &info);
		wake_all(&parent->events);
		if (action->sa_handler != SIG_IGN && !(action->sa_flags & SA_NOCLDWAIT))
			return;
	}
	if (dead)
		process_free(process);
}

static void finish_process(struct process *process)
{
	uint32_t status = (uint32_t)process->status, signal = status & 0x7f;

	if (process_is_first(process))
		run_end(signal ? RUN_KILLED : RUN_EXITED, signal ?: status >> 8);
	vm_put(process->vm);
	process->vm = NULL;
	process_report(process);
}

void thread_exit(void)
{
	struct thread *thread = current_thread();
	struct process *process = thread->process;
	bool last = process->thread_count == 1;

	signal_set_mask(UINT64_MAX);
	thread_leave_memory();
	if (last) {
		process->ending = true;
		release_resources(process);
	}
	signal_discard(&thread->signals.pending, UINT64_MAX);
	profile_exit(last);
	thread_retire(thread);
	thread_set_space(NULL);
	if (last)
		finish_process(process);
	else if (process->survivor)
		task_wake(&process->survivor->task);
	task_exit();
}

long sys_exit_group(int status)
{
	process_end(current_process(), (status & 0xff) << 8);
	thread_exit();
}

long sys_exit(int status)
{
	if (current_process()->thread_count == 1)
		process_end(current_process(), (status & 0xff) << 8);
	thread_exit();
}
