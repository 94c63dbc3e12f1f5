/* Where exceptions, interrupts and system calls go. NMIs are in profile/sampler.c. */
#include "arch/x86/apic.h"
#include "arch/x86/fixup.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "kernel/core/lock.h"
#include "kernel/cover/cover.h"
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/profile/calls.h"
#include "kernel/profile/clocks.h"
#include "kernel/profile/log.h"
#include "kernel/profile/software.h"
#include "kernel/profile/thread.h"
#include "kernel/run/panic.h"
#include "kernel/run/program.h"
#include "kernel/run/run.h"
#include "kernel/sched/schedule.h"
#include "kernel/sched/task.h"
#include "kernel/selftest/visit.h"

#define RFLAGS_OF_PROGRAM 0x250dd5U /* arithmetic flags, TF, DF, RF, AC and ID */

/* IRET to a bad address or selector would fault in the kernel, after SWAPGS. */
static void make_safe(struct trap_frame *frame)
{
	frame->cs = SELECTOR_USER_CODE;
	frame->ss = SELECTOR_USER_DATA;
	frame->rflags = (frame->rflags & RFLAGS_OF_PROGRAM) | RFLAGS_IF | RFLAGS_ALWAYS;
	if (unlikely((frame->rip + BIT(47)) >> 48))
		frame->rip = USER_END;
}

void program_return(struct task *task)
{
	while (task->pending_work) {
		interrupts_restore(!current_run.in_ring0);
		kernel_lock();

		uint32_t work = atomic_exchange(&task->pending_work, 0);

		if (work & PENDING_CAPTURE)
			thread_capture();
		if (work & PENDING_NOTICE)
			notice("the program has more threads than the machine has CPUs (%u), so "
			       "they take turns; see --smp",
			       cpu_count());
		if (work & PENDING_YIELD)
			task_yield();
		if (work & PENDING_PROGRAM)
			program->do_pending_work(task->frame);
		if (work & PENDING_LOADED)
			task->profile->is_loading = false;
		kernel_unlock();
		interrupts_off();
	}
	if (!current_run.in_ring0)
		make_safe(task->frame);
	if (unlikely(covering))
		cover_return(task->frame);
}

static void ring_alarms(const struct trap_frame *frame)
{
	FOR_EACH_BIT(alarm, alarm_take_due()) {
		if (alarm == ALARM_SCHEDULER)
			schedule_wake(this_cpu());
		else if (alarm == ALARM_TIME_LIMIT)
			run_request_end(RUN_TIMED_OUT);
		else if (alarm == ALARM_LINK)
			link_service();
		else
			clocks_tick(alarm, frame);
	}
}

/* Handlers run with interrupts off, and never take the kernel lock. */
static void interrupt(const struct trap_frame *frame)
{
	meter_of(this_cpu())->totals.interrupts++;
	apic_write(APIC_EOI, 0); /* also for a stray one, which firmware may have left pending */
	if (frame->vector == VECTOR_WORKER)
		log_work();
	else if (frame->vector == VECTOR_WAKE)
		schedule_wake(this_cpu());
	else if (frame->vector == VECTOR_FLUSH)
		tlb_answer_shootdown();
	else if (frame->vector == VECTOR_ALARM)
		ring_alarms(frame);
	else if (frame->vector == VECTOR_UART)
		link_service();
}

/* A program in ring 0 may keep interrupts off, so its NMIs are diverted to do the worker's job. */
static void diverted(void)
{
	if (current_run.in_ring0) {
		log_work();
		link_service();
	}
}

static void program_exception(struct trap_frame *frame)
{
	uint64_t address = read_cr2();

	interrupts_restore(!current_run.in_ring0);
	kernel_lock();
	if (frame->vector != VECTOR_PAGE_FAULT || address >= USER_END ||
	    !program->page_fault(frame, address))
		program->exception(frame, address);
	kernel_unlock();
	interrupts_off();
}

/* Only copy_checked touches the program's memory, and its callers hold the kernel lock. */
static void kernel_exception(struct trap_frame *frame)
{
	uint64_t resume = fixup_find(frame->rip), address = read_cr2();

	if (!resume)
		panic_trap(frame);
	if (frame->vector == VECTOR_PAGE_FAULT && address < USER_END && current_task()) {
		interrupts_restore(frame->rflags & RFLAGS_IF);
		if (program->page_fault(frame, address))
			resume = frame->rip;
		interrupts_off();
	}
	frame->rip = resume;
}

void kernel_trap(struct trap_frame *frame)
{
	if (unlikely(trap_is_fatal(frame->vector)))
		panic_trap(frame);

	struct cpu *cpu = this_cpu();
	bool from_program = cpu->task && program_owns(frame);

	/* In ring 0 the frame is not always at the top of the task's stack. */
	if (from_program)
		cpu->task->frame = frame;
	if (unlikely(covering) && from_program && cover_trap(frame))
		return;
	if (frame->vector == VECTOR_DIVERTED)
		diverted();
	else if (frame->vector >= VECTOR_EXCEPTIONS)
		interrupt(frame);
	else if (frame->vector == VECTOR_DEBUG && cpu->debug_catcher)
		cpu->debug_catcher(frame);
	else if (from_program)
		program_exception(frame);
	else if (trap_from_user(frame))
		visit_end(frame);
	else
		kernel_exception(frame);
	if (from_program)
		program_return(current_task());
}

/* SYSCALL keeps no record of the ring that it came from, and SYSRET can only go to ring 3. */
static void ring0_system_call(struct task *task, struct trap_frame *frame)
{
	task->frame = frame;
	frame->cs = SELECTOR_KERNEL_CODE;
	frame->ss = SELECTOR_KERNEL_DATA;
	if (calls_own(frame->error)) {
		calls_serve(frame);
	} else {
		kernel_lock();
		program->system_call(frame);
		kernel_unlock();
	}
	program_return(task);
}

bool kernel_system_call(struct trap_frame *frame)
{
	struct task *task = current_task();
	bool only_rax = true;

	if (unlikely(!task))
		visit_end(frame);
	if (unlikely(covering))
		cover_trap(frame);
	if (unlikely(current_run.in_ring0)) {
		ring0_system_call(task, frame);
		return false;
	}
	if (unlikely(calls_own(frame->error))) {
		calls_serve(frame);
	} else {
		interrupts_on();
		software_fire(SOFTWARE_SYSTEM_CALL, frame);
		kernel_lock();
		only_rax = program->system_call(frame);
		kernel_unlock();
		interrupts_off();
	}
	if (likely(only_rax && !task->pending_work && !covering))
		return true;
	program_return(task);
	return false;
}
