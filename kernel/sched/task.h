/*
 * Tasks, and the CPUs' run queues. A task stays on one CPU, and is preempted only on its way back
 * to the program. All functions that are not inline need the kernel lock.
 */
#pragma once

#include <stdatomic.h>

#include "kernel/core/cpu.h"
#include "kernel/core/tracepoint.h"
#include "kernel/mm/space.h"
#include "kernel/sched/run.h"

#define TASK_FOREVER UINT64_MAX

/* Work to do before the task next runs the program. */
#define PENDING_YIELD   0x1U
#define PENDING_CAPTURE 0x2U  /* a sample waits for its user chain */
#define PENDING_PROGRAM 0x4U  /* call linux_do_pending_work */
#define PENDING_LOADED  0x8U  /* its registers now belong to a new program */
#define PENDING_NOTICE  0x10U /* tell the user that threads take turns on a CPU */

enum task_state {
	TASK_NEW,
	TASK_READY, /* running, or in its CPU's queue */
	TASK_ASLEEP,
	TASK_DEAD,
};

struct task {
	uint32_t pid, tid;             /* set by the owner */
	_Atomic uint32_t pending_work; /* set by anyone, cleared by the task */
	enum task_state state;
	struct trap_frame *frame; /* the program's registers, at the top of the kernel stack */
	struct space *space;
	struct cpu *cpu;
	uint64_t fs_base, gs_base; /* see task_set_bases */
	uint64_t ticks;            /* TSC ticks run, up to the last switch */
	uint64_t *group_ticks;     /* set by the owner: a sum that grows with `ticks`, or NULL */
	struct thread_profile *profile; /* kept by kernel/profile */

	void (*release)(struct task *task);
	char *stack;
	void *fpu;
	struct context *context;
	uint64_t deadline;
	TAILQ_ENTRY(task) in_queue;
	RB_ENTRY(task) in_sleepers;
};

static inline struct task *current_task(void)
{
	return this_cpu()->task;
}

/*
 * Prepares a zeroed task that will enter the program with the registers in task->frame, and with
 * the caller's vector registers and segment bases, if the caller is a task. Once the task has
 * exited and left its CPU, `release` may free it. Returns false if memory is exhausted.
 */
bool task_init(struct task *task, struct space *space, void (*release)(struct task *task));

/* Undoes task_init and profile_spawn for a task that was never started. */
void task_discard(struct task *task);

/* Puts a new task on the CPU that has the fewest. It does its pending work before anything else. */
void task_start(struct task *task);

/* Moves the current task to another CPU, for a program that sets its own affinity. */
void task_move(struct cpu *cpu);

/* Sets the current task's FS and GS bases, which must be below USER_END. */
void task_set_bases(uint64_t fs_base, uint64_t gs_base);

/* Sleeps until task_wake, or until the TSC reaches `deadline`. */
void task_sleep(uint64_t deadline);

/* Does nothing to a task that is not asleep. */
void task_wake(struct task *task);

/* Sets PENDING_PROGRAM, and wakes the task or interrupts the program that it is running. */
void task_interrupt(struct task *task);

void task_yield(void);
_Noreturn void task_exit(void);

/* The TSC ticks that a task has run for, up to now. */
uint64_t task_ticks(const struct task *task);

/* The same for all the tasks whose group_ticks is `sum`. */
uint64_t task_group_ticks(const uint64_t *sum);

/* The same for all the tasks that a CPU has run. */
uint64_t task_busy_ticks(const struct cpu *cpu);

/*
 * Calls linux_alarm, under the kernel lock, once the TSC reaches `deadline`. There is one such
 * alarm; TASK_FOREVER cancels it.
 */
void task_set_alarm(uint64_t deadline);

/* Whether nothing can happen but by the current task: all others sleep with no deadline or alarm.
 */
bool task_is_alone(void);
