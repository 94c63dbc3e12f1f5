/* Scheduling policies and priorities. These calls check their arguments, but all threads are equal.
 */
#include <linux/sched.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

#define NICE_ZERO         20 /* as getpriority reports it */
#define HIGHEST_REAL_TIME 99

long sys_setpriority(unsigned kind, int id)
{
	if (kind > PRIO_USER)
		return -EINVAL;
	return id < 0 || (kind != PRIO_USER && !process_find(id)) ? -ESRCH : 0;
}

long sys_getpriority(unsigned kind, int id)
{
	return sys_setpriority(kind, id) ?: NICE_ZERO;
}

long sys_sched_get_priority_min(int policy)
{
	if (policy == SCHED_FIFO || policy == SCHED_RR)
		return 1;
	return policy == SCHED_NORMAL || policy == SCHED_BATCH || policy == SCHED_IDLE ||
			       policy == SCHED_DEADLINE
		       ? 0
		       : -EINVAL;
}

long sys_sched_get_priority_max(int policy)
{
	long lowest = sys_sched_get_priority_min(policy);

	return lowest > 0 ? HIGHEST_REAL_TIME : lowest;
}

long sys_sched_getscheduler(int id)
{
	return id < 0 ? -EINVAL : thread_find(id) ? SCHED_NORMAL : -ESRCH;
}

long sys_sched_setscheduler(int id, int policy, uint64_t address)
{
	int priority;
	long error = address ? copy_in(&priority, address, sizeof(priority)) : -EINVAL;

	policy &= ~SCHED_RESET_ON_FORK;
	if (error || priority < 0 || priority < sys_sched_get_priority_min(policy) ||
	    priority > sys_sched_get_priority_max(policy))
		return error ?: -EINVAL;
	return sys_sched_getscheduler(id);
}

long sys_sched_getparam(int id, uint64_t address)
{
	int priority = 0;

	return !address ? -EINVAL
			: sys_sched_getscheduler(id) ?: copy_out(address, &priority, sizeof(priority));
}
