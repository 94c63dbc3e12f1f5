/* Creates threads and processes with clone, fork and vfork. */
#include <linux/sched.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"
#include "kernel/profile/profile.h"

#define ALWAYS_SHARED (CLONE_VM | CLONE_FILES | CLONE_SIGHAND)
#define FOR_EITHER                                                            \
	(CLONE_VM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | \
	 CLONE_CHILD_CLEARTID | CLONE_DETACHED | CLONE_UNTRACED | CLONE_IO)
#define FOR_THREADS   (FOR_EITHER | ALWAYS_SHARED | CLONE_THREAD | CLONE_FS | CLONE_SYSVSEM)
#define FOR_PROCESSES (FOR_EITHER | CLONE_VFORK | CLONE_CLEAR_SIGHAND)

static long check(const struct clone_args *request)
{
	uint64_t flags = request->flags;

	if (flags & CLONE_THREAD ? flags & ~(uint64_t)FOR_THREADS || ~flags & ALWAYS_SHARED
				 : flags & ~FOR_PROCESSES)
		return -EINVAL;
	if (request->exit_signal > SIGNALS)
		return -EINVAL;
	if (flags & CLONE_SETTLS && request->tls >= USER_END)
		return -EPERM;
	return thread_count() < current_process()->limits[RLIMIT_NPROC].rlim_cur ? 0 : -EAGAIN;
}

static struct process *fork_process(const struct clone_args *request)
{
	struct process *parent = current_process(), *child = process_create(parent);

	child->exit_signal = (int)request->exit_signal;
	if (request->flags & CLONE_VM) {
		child->vm = parent->vm;
		child->vm->users++;
	} else {
		child->vm = vm_fork(parent->vm);
	}
	if (request->flags & CLONE_CLEAR_SIGHAND)
		signal_forget_handlers(child);
	return child;
}

static void inherit(struct thread *child, const struct thread *parent,
		    const struct clone_args *request)
{
	struct trap_frame *frame = child->task.frame;

	*frame = *parent->task.frame;
	frame->rax = 0;
	if (request->stack)
		frame->rsp = request->stack + request->stack_size;
	if (request->flags & CLONE_SETTLS)
		child->task.fs_base = request->tls;
	if (request->flags & CLONE_CHILD_SETTID)
		child->set_id_at = request->child_tid;
	if (request->flags & CLONE_CHILD_CLEARTID)
		child->clear_id_at = request->child_tid;
	if ((request->flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM)
		child->signals.stack = parent->signals.stack;
	child->signals.blocked = parent->signals.blocked;
	child->forbidden_cpus = parent->forbidden_cpus;
	memcpy(child->name, parent->name, sizeof(child->name));
	child->task.pending_work |= PENDING_PROGRAM;
}

static void wait_for_vfork_child(struct thread *parent, struct process *child)
{
	parent->vfork_child = child;
	child->vfork_parent = parent;
	while (parent->vfork_child && !thread_must_exit(parent))
		task_sleep(TASK_FOREVER);
	if (parent->vfork_child)
		parent->vfork_child->vfork_parent = NULL;
}

static long clone(const struct clone_args *request)
{
	struct thread *parent = current_thread();
	long error = check(request);

	if (error)
		return error;
	struct thread *child = thread_create(request->flags & CLONE_THREAD ? parent->process
									   : fork_process(request));
	uint32_t id = child->task.tid;

	inherit(child, parent, request);
	if (request->flags & CLONE_PARENT_SETTID)
		copy_out(request->parent_tid, &id, sizeof(id));
	if (!profile_spawn(&child->task, &parent->task, child->name))
		out_of_memory();
	task_start(&child->task);
	if (request->flags & CLONE_VFORK)
		wait_for_vfork_child(parent, child->process);
	return id;
}

long sys_clone(uint32_t flags, uint64_t stack, uint64_t parent_id, uint64_t child_id, uint64_t tls)
{
	return clone(&(struct clone_args){
		.flags = flags & ~(uint32_t)CSIGNAL,
		.exit_signal = flags & CSIGNAL,
		.stack = stack,
		.parent_tid = parent_id,
		.child_tid = child_id,
		.tls = tls,
	});
}

long sys_clone3(uint64_t address, size_t size)
{
	struct clone_args request = {0};

	if (size < CLONE_ARGS_SIZE_VER0)
		return -EINVAL;
	return copy_in(&request, address, min_u64(size, sizeof(request)))
		       ?: request.set_tid ? -EINVAL
					  : clone(&request);
}
