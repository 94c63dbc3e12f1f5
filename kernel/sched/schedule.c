/*
 * Round-robin scheduling on each CPU. The kernel lock is held across a switch, and passes to the
 * context that resumes. The timer is set only while a task sleeps on it or waits for a time slice.
 */
#include "kernel/sched/schedule.h"
#include "arch/x86/entry.h"
#include "arch/x86/fpu.h"
#include "arch/x86/tsc.h"
#include "kernel/core/lock.h"
#include "kernel/core/tracepoint.h"
#include "kernel/mm/memory.h"
#include "kernel/mm/stack.h"
#include "kernel/sched/run.h"
#include "kernel/sched/task.h"

/* Under the kernel lock. */
static struct task_operations task_operations;
static struct cpu *first_cpu;
static uint64_t slice_ticks;
static uint64_t program_alarm;
static struct cpu *program_alarm_cpu;
static uint32_t live_tasks; /* those that are ready, or asleep with a deadline */

/* No two tasks compare as equal, so those with one deadline wake in the order that they slept. */
static int compare_deadlines(const struct task *a, const struct task *b)
{
	return a->deadline < b->deadline ? -1 : 1;
}

RB_GENERATE_INTERNAL(sleeper_tree, task, in_sleepers, compare_deadlines, static inline)

void schedule_reset(const struct task_operations *operations, struct cpu *first)
{
	task_operations = *operations;
	first_cpu = first;
	slice_ticks = tsc_from_ns(current_run.variation.slice_ns);
	program_alarm = TASK_FOREVER;
	program_alarm_cpu = NULL;
	live_tasks = 0;
	FOR_EACH_CPU(cpu) {
		TAILQ_INIT(&cpu->ready);
		RB_INIT(&cpu->asleep);
		cpu->task_count = 0;
		cpu->busy_ticks = 0;
	}
}

void schedule_wake(struct cpu *cpu)
{
	cpu_wake(cpu);
	if (cpu == this_cpu() && cpu->task)
		cpu->task->pending_work |= PENDING_YIELD;
}

/* Only brings the alarm forward, as a needless interrupt costs less than resetting it often. */
static void wake_by(uint64_t deadline)
{
	if (deadline < this_cpu()->alarms[ALARM_SCHEDULER])
		alarm_set(ALARM_SCHEDULER, deadline);
}

/* A CPU that becomes idle calls this again, and then gets the true deadline. */
static void wake_for(const struct task *sleeper)
{
	bool waits_for_slice = current_run.variation.is_batch && this_cpu()->task;

	wake_by(waits_for_slice ? max_u64(sleeper->deadline, rdtsc() + slice_ticks)
				: sleeper->deadline);
}

static void make_ready(struct task *task)
{
	struct cpu *cpu = task->cpu;

	task->state = TASK_READY;
	TAILQ_INSERT_TAIL(&cpu->ready, task, in_queue);
	if (cpu != this_cpu() || !cpu->task)
		schedule_wake(cpu);
	else if (cpu->task != task)
		wake_by(rdtsc() + slice_ticks);
}

void task_wake(struct task *task)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	if (task->state != TASK_ASLEEP)
		return;
	if (task->deadline == TASK_FOREVER)
		live_tasks++;
	else
		RB_REMOVE(sleeper_tree, &task->cpu->asleep, task);
	make_ready(task);
}

/*
 * Tells the user, once, that tasks share a CPU. For a thread this happens as it starts. Processes
 * often just wait for each other, so for them it happens only when they use up time slices.
 */
static void report_time_slicing(void)
{
	static bool told;

	if (!told)
		current_task()->pending_work |= PENDING_NOTICE;
	told = true;
}

void task_start(struct task *task)
{
	struct cpu *best = current_task() ? this_cpu() : first_cpu;

	DEBUG_ASSERT(kernel_lock_is_held());
	FOR_EACH_CPU(cpu)
		if (cpu->task_count < best->task_count && cpu->takes_tasks)
			best = cpu;
	task->cpu = best;
	best->task_count++;
	live_tasks++;
	if (best->task_count > 1 && current_task() && current_task()->pid == task->pid)
		report_time_slicing();
	make_ready(task);
}

void task_set_alarm(uint64_t deadline)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	program_alarm = deadline;
	program_alarm_cpu = deadline == TASK_FOREVER ? NULL : this_cpu();
	wake_by(deadline);
}

/* Wakes what is due, and sets the timer for what is due next. */
static void keep_time(struct cpu *cpu)
{
	uint64_t now = rdtsc();
	struct task *sleeper;

	if (program_alarm_cpu == cpu && program_alarm <= now) {
		task_set_alarm(TASK_FOREVER);
		task_operations.alarm();
	}
	while ((sleeper = RB_MIN(sleeper_tree, &cpu->asleep)) && sleeper->deadline <= now)
		task_wake(sleeper);
	if (sleeper)
		wake_for(sleeper);
	if (program_alarm_cpu == cpu)
		wake_by(program_alarm);
}

static struct task *take_next(struct cpu *cpu)
{
	struct task *next = TAILQ_FIRST(&cpu->ready);

	if (!next || run_has_ended())
		return NULL;
	TAILQ_REMOVE(&cpu->ready, next, in_queue);
	if (!TAILQ_EMPTY(&cpu->ready))
		wake_by(rdtsc() + slice_ticks);
	return next;
}

static void load(struct cpu *cpu, struct task *next)
{
	cpu->task = next;
	if (!next)
		return;
	space_load(next->space);
	cpu_set_kernel_stack(&cpu->entry, (uint64_t)next->stack + KERNEL_STACK_SIZE);
	task_set_bases(next->fs_base, next->gs_base);
	fpu_load(next->fpu);
}

void task_discard(struct task *task)
{
	task_operations.discard(task);
	heap_free(task->fpu);
	stack_free(task->stack);
}

static void finish_switch(void)
{
	struct cpu *cpu = this_cpu();
	struct task *dead = cpu->dead;

	if (dead) {
		cpu->dead = NULL;
		task_discard(dead);
		dead->release(dead);
	}
	task_operations.switch_in(cpu->task);
	interrupts_on();
}

/* Takes a wake-up that this CPU has not yet acted on, if any. Interrupts must be off. */
static bool take_wake_up(struct cpu *cpu)
{
	if (!cpu->task)
		return atomic_exchange(&cpu->woken, false);
	return cpu->task->pending_work & PENDING_YIELD &&
	       atomic_fetch_and(&cpu->task->pending_work, ~PENDING_YIELD);
}

/* NULL stands for the idle loop. */
static void switch_to(struct task *next)
{
	struct cpu *cpu = this_cpu();
	struct task *previous = cpu->task;

	DEBUG_ASSERT(kernel_lock_is_held());
	if (next == previous)
		return;
	if (previous)
		software_fire(SOFTWARE_CONTEXT_SWITCH, NULL);
	interrupts_off();
	task_operations.switch_out();

	uint64_t now = rdtsc();

	if (previous) {
		previous->ticks += now - cpu->switched_at;
		if (previous->group_ticks)
			*previous->group_ticks += now - cpu->switched_at;
		cpu->busy_ticks += now - cpu->switched_at;
		fpu_save(previous->fpu);
	}
	/* A wake-up is meant for the CPU, whichever task it finds there. */
	if (next && unlikely(take_wake_up(cpu)))
		next->pending_work |= PENDING_YIELD;
	cpu->switched_at = now;
	load(cpu, next);
	context_switch(previous ? &previous->context : &cpu->idle,
		       next ? next->context : cpu->idle);
	finish_switch();
}

void schedule_first_entry(void)
{
	finish_switch();
	kernel_unlock();
	interrupts_off();
	task_operations.enter_program(current_task());
}

void task_yield(void)
{
	struct cpu *cpu = this_cpu();

	DEBUG_ASSERT(!cpu->counters.pauses);
	run_poll();
	keep_time(cpu);
	if (!TAILQ_EMPTY(&cpu->ready) && rdtsc() - cpu->switched_at >= slice_ticks / 2 &&
	    ++cpu->full_slices > 1)
		report_time_slicing();
	TAILQ_INSERT_TAIL(&cpu->ready, cpu->task, in_queue);
	switch_to(take_next(cpu));
}

static void add_sleeper(struct cpu *cpu, struct task *task)
{
	RB_INSERT(sleeper_tree, &cpu->asleep, task);
	wake_for(task);
}

void task_sleep(uint64_t deadline)
{
	struct cpu *cpu = this_cpu();
	struct task *task = cpu->task;

	DEBUG_ASSERT(!cpu->counters.pauses);
	cpu->full_slices = 0;
	task->state = TASK_ASLEEP;
	task->deadline = deadline;
	if (deadline == TASK_FOREVER)
		live_tasks--;
	else
		add_sleeper(cpu, task);
	switch_to(take_next(cpu));
}

static void leave_cpu(struct cpu *cpu)
{
	cpu->task_count--;
	switch_to(NULL);
}

void task_move(struct cpu *cpu)
{
	struct task *task = current_task();

	DEBUG_ASSERT(kernel_lock_is_held());
	if (cpu == task->cpu)
		return;
	if (!cpu->takes_tasks)
		run_fail("the program moved to CPU %u, whose type of core lacks some of the events",
			 cpu->index);
	task->cpu = cpu;
	cpu->task_count++;
	make_ready(task);
	leave_cpu(this_cpu());
}

void task_exit(void)
{
	struct cpu *cpu = this_cpu();

	cpu->task->state = TASK_DEAD;
	cpu->dead = cpu->task;
	live_tasks--;
	leave_cpu(cpu);
	panic("a dead task ran");
}

bool task_is_alone(void)
{
	return live_tasks == 1 && !program_alarm_cpu;
}

void schedule_abandon(void)
{
	switch_to(NULL);
	panic("a task ran after the end of the run");
}

void schedule_run(void)
{
	struct cpu *cpu = this_cpu();

	kernel_lock();
	interrupts_off();
	finish_switch();
	for (run_poll(); !run_has_ended(); run_poll()) {
		keep_time(cpu);
		if (!TAILQ_EMPTY(&cpu->ready)) {
			switch_to(take_next(cpu));
		} else if (!live_tasks && !program_alarm_cpu) {
			run_request_end(RUN_DEADLOCK);
		} else {
			kernel_unlock();
			cpu_sleep();
			kernel_lock();
		}
	}
	interrupts_off();
	task_operations.switch_out();
	finish_switch();
	space_load(NULL);
	alarm_set(ALARM_SCHEDULER, ALARM_NEVER);
	kernel_unlock();
}
