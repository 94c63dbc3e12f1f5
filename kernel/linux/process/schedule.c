/* CPU affinity, and yielding the CPU. */
#include "kernel/linux/calls.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

static bool holds(const struct cpu_set *set, unsigned cpu)
{
	return set->words[cpu / 64] & BIT(cpu % 64);
}

/* Stores the machine's CPUs that are not in `set`, and returns their number. */
static unsigned complement(struct cpu_set *result, const struct cpu_set *set)
{
	unsigned count = 0;

	*result = (struct cpu_set){0};
	for (unsigned cpu = 0; cpu < cpu_count(); cpu++) {
		if (holds(set, cpu))
			continue;
		result->words[cpu / 64] |= BIT(cpu % 64);
		count++;
	}
	return count;
}

/* The search starts at a CPU chosen by thread ID, which spreads consecutive threads out. */
void affinity_enforce(void)
{
	const struct thread *thread = current_thread();

	if (!holds(&thread->forbidden_cpus, this_cpu()->index))
		return;
	unsigned cpu = thread->task.tid % cpu_count();

	while (holds(&thread->forbidden_cpus, cpu))
		cpu = (cpu + 1) % cpu_count();
	task_move(cpu_at(cpu));
}

long sys_sched_getaffinity(int id, size_t size, uint64_t address)
{
	const struct thread *thread = thread_find(id);
	size_t needed = align_up(cpu_count(), 64) / 8;
	struct cpu_set allowed;

	if (size < needed || size % sizeof(uint64_t))
		return -EINVAL;
	if (!thread)
		return -ESRCH;
	complement(&allowed, &thread->forbidden_cpus);
	return copy_out(address, &allowed, needed) ?: (long)needed;
}

long sys_sched_setaffinity(int id, size_t size, uint64_t address)
{
	struct thread *thread = thread_find(id);
	struct cpu_set allowed = {0}, forbidden;

	if (copy_in(&allowed, address, min_u64(size, sizeof(allowed))))
		return -EFAULT;
	if (!thread)
		return -ESRCH;
	if (complement(&forbidden, &allowed) == cpu_count())
		return -EINVAL;
	thread->forbidden_cpus = forbidden;
	task_interrupt(&thread->task);
	return 0;
}

long sys_getcpu(uint64_t cpu_address, uint64_t node_address)
{
	uint32_t node = this_cpu()->topology.node;

	return copy_out_optional(cpu_address, &this_cpu()->index, sizeof(uint32_t))
		       ?: copy_out_optional(node_address, &node, sizeof(node));
}

long sys_sched_yield(void)
{
	task_yield();
	return 0;
}
