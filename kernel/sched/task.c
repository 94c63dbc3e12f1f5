/* A task's life: its stack and registers, from creation to exit. */
#include "kernel/sched/task.h"
#include "arch/x86/entry.h"
#include "arch/x86/fpu.h"
#include "arch/x86/instructions.h"
#include "arch/x86/msr.h"
#include "kernel/core/lock.h"
#include "kernel/mm/memory.h"
#include "kernel/mm/stack.h"
#include "kernel/sched/schedule.h"

bool task_init(struct task *task, struct space *space, void (*release)(struct task *task))
{
	const struct task *parent = current_task();

	DEBUG_ASSERT(kernel_lock_is_held());
	task->fpu = heap_alloc(fpu_size());
	task->stack = task->fpu ? stack_alloc() : NULL;
	if (!task->stack) {
		heap_free(task->fpu);
		return false;
	}
	task->frame = (struct trap_frame *)(task->stack + KERNEL_STACK_SIZE) - 1;
	*task->frame = (struct trap_frame){.cs = SELECTOR_USER_CODE, .ss = SELECTOR_USER_DATA};
	task->context = context_create(task->frame, schedule_first_entry);
	task->release = release;
	task->space = space;
	if (parent) {
		task->fs_base = parent->fs_base;
		task->gs_base = parent->gs_base;
	} else {
		fpu_reset();
	}
	fpu_save(task->fpu);
	return true;
}

/* In the kernel, the program's GS base waits in KERNEL_GS_BASE. */
void task_set_bases(uint64_t fs_base, uint64_t gs_base)
{
	struct task *task = current_task();

	task->fs_base = fs_base;
	task->gs_base = gs_base;
	wrmsr(MSR_FS_BASE, fs_base);
	wrmsr(MSR_KERNEL_GS_BASE, gs_base);
}

void task_interrupt(struct task *task)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	task->pending_work |= PENDING_PROGRAM;
	if (task->state == TASK_ASLEEP)
		task_wake(task);
	else if (task->state == TASK_READY && task->cpu->task == task && task != current_task())
		schedule_wake(task->cpu);
}

uint64_t task_ticks(const struct task *task)
{
	const struct cpu *cpu = task->cpu;

	if (!cpu || cpu->task != task)
		return task->ticks;
	return task->ticks + max_u64(rdtsc(), cpu->switched_at) - cpu->switched_at;
}

uint64_t task_group_ticks(const uint64_t *sum)
{
	uint64_t ticks = *sum;

	FOR_EACH_CPU(cpu)
		if (cpu->task && cpu->task->group_ticks == sum)
			ticks += task_ticks(cpu->task) - cpu->task->ticks;
	return ticks;
}

uint64_t task_busy_ticks(const struct cpu *cpu)
{
	return cpu->busy_ticks + (cpu->task ? task_ticks(cpu->task) - cpu->task->ticks : 0);
}
