/* IDs, names, limits and segment bases. */
#include <asm/prctl.h>
#include <linux/prctl.h>

#include "arch/x86/fpu.h"
#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"

long sys_getpid(void)
{
	return current_task()->pid;
}

long sys_gettid(void)
{
	return current_task()->tid;
}

long sys_getppid(void)
{
	return process_parent_id(current_process());
}

long sys_getpgid(int id)
{
	const struct process *process = process_find(id);

	return process ? process->group : -ESRCH;
}

long sys_getpgrp(void)
{
	return current_process()->group;
}

static bool group_exists(int group)
{
	const struct process *process;

	LIST_FOREACH(process, &all_processes, in_all) {
		if (process->group == group)
			break;
	}
	return process;
}

long sys_setpgid(int id, int group)
{
	struct process *process = process_find(id);

	if (!process || group < 0)
		return process ? -EINVAL : -ESRCH;
	if (process != current_process() && process->parent != current_process())
		return -ESRCH;
	if (group && group != process->id && !group_exists(group))
		return -EPERM;
	process->group = group ?: process->id;
	return 0;
}

long sys_getsid(int id)
{
	const struct process *process = process_find(id);

	return process ? process->session : -ESRCH;
}

long sys_setsid(void)
{
	struct process *process = current_process();

	if (process->group == process->id)
		return -EPERM;
	return process->session = process->group = process->id;
}

long sys_prlimit64(int id, unsigned resource, uint64_t address, uint64_t old_address)
{
	struct process *process = process_find(id);

	if (!process || resource >= RLIM_NLIMITS)
		return process ? -EINVAL : -ESRCH;
	struct rlimit64 old = process->limits[resource], limit = old;

	if (address && copy_in(&limit, address, sizeof(limit)))
		return -EFAULT;
	if (limit.rlim_cur > limit.rlim_max)
		return -EINVAL;
	if (resource == RLIMIT_NOFILE && limit.rlim_max > MAX_DESCRIPTORS)
		return -EPERM;
	process->limits[resource] = limit;
	return copy_out_optional(old_address, &old, sizeof(old));
}

long sys_getrlimit(unsigned resource, uint64_t address)
{
	return address ? sys_prlimit64(0, resource, 0, address) : -EFAULT;
}

long sys_setrlimit(unsigned resource, uint64_t address)
{
	return address ? sys_prlimit64(0, resource, address, 0) : -EFAULT;
}

void thread_rename(struct thread *thread, const char name[NAME_SIZE])
{
	memcpy(thread->name, name, NAME_SIZE);
	thread->is_renamed = true;
	task_interrupt(&thread->task);
}

static long rename_self(uint64_t address)
{
	char name[NAME_SIZE] = {0};

	if (copy_string_in(name, address, sizeof(name) - 1) == -EFAULT)
		return -EFAULT;
	thread_rename(current_thread(), name);
	return 0;
}

long sys_prctl(int option, uint64_t argument)
{
	switch (option) {
	case PR_SET_NAME:
		return rename_self(argument);
	case PR_GET_NAME:
		return copy_out(argument, current_thread()->name, NAME_SIZE);
	case PR_SET_PDEATHSIG:
		if (argument > SIGNALS)
			return -EINVAL;
		current_process()->parent_death_signal = (int)argument;
		return 0;
	case PR_GET_PDEATHSIG:
		return copy_out(argument, &current_process()->parent_death_signal, sizeof(int));
	case PR_SET_DUMPABLE:
	case PR_SET_NO_NEW_PRIVS:
	case PR_SET_TIMERSLACK:
		return 0;
	default:
		return -EINVAL;
	}
}

/* Every program may use AMX, so asking for it only tells whether the CPU has it. */
long sys_arch_prctl(int option, uint64_t argument)
{
	const struct task *task = current_task();
	uint64_t features = fpu_features() ?: FPU_LEGACY;

	switch (option) {
	case ARCH_GET_XCOMP_SUPP:
	case ARCH_GET_XCOMP_PERM:
		return copy_out(argument, &features, sizeof(features));
	case ARCH_REQ_XCOMP_PERM:
		return argument == FPU_TILE_DATA && features & BIT(FPU_TILE_DATA) ? 0 : -EOPNOTSUPP;
	case ARCH_SET_FS:
	case ARCH_SET_GS:
		if (argument >= USER_END)
			return -EPERM;
		task_set_bases(option == ARCH_SET_FS ? argument : task->fs_base,
			       option == ARCH_SET_GS ? argument : task->gs_base);
		return 0;
	case ARCH_GET_FS:
	case ARCH_GET_GS:
		return copy_out(argument, option == ARCH_GET_FS ? &task->fs_base : &task->gs_base,
				sizeof(uint64_t));
	default:
		return -EINVAL;
	}
}
