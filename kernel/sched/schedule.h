/* The scheduler's interface for the code that starts and ends runs. */
#pragma once

#include "kernel/sched/task.h"

/* What the layers above do at the turning points of a task's life. */
struct task_operations {
	/* Called around each switch, with interrupts off. A NULL task stands for the idle loop. */
	void (*switch_out)(void);
	void (*switch_in)(struct task *task);

	void (*enter_program)(struct task *task); /* a new task is about to leave the kernel */
	void (*discard)(struct task *task);       /* its stack is about to be freed */
	void (*alarm)(void);                      /* see task_set_alarm */
};

/* Called on the boot CPU before each run. The run's first task will start on `first`. */
void schedule_reset(const struct task_operations *operations, struct cpu *first);

/* Makes a CPU look at its run queue soon, whether it is idle or runs a task. Not in NMI. */
void schedule_wake(struct cpu *cpu);

/* This CPU's idle loop: runs its tasks, and returns once the run has ended. */
void schedule_run(void);

/* Where a new task starts. */
void schedule_first_entry(void);

/* Gives up the CPU for good, because the run has ended. Needs the kernel lock. */
_Noreturn void schedule_abandon(void);
