/* Where exceptions, interrupts and system calls go. NMIs are in profile/sampler.c. */
#include "arch/x86/apic.h"
#include "arch/x86/fixup.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "kernel/core/lock.h"
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/profile/clocks.h"
#include "kernel/profile/log.h"
#include "kernel/profile/thread.h"
#include "kernel/run/panic.h"
#include "kernel/run/program.h"
#include "kernel/sched/schedule.h"
#include "kernel/sched/task.h"
#include "kernel/selftest/visit.h"

struct program_kind program;

void program_return(struct task *task)
{
	DEBUG_ASSERT(!kernel_lock_is_held());
	while (task->pending_work) {
		interrupts_restore(program.allows_interrupts);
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
			program.do_pending_work(task->frame);
		if (work & PENDING_LOADED)
			task->profile->is_loading = false;
		kernel_unlock();
		interrupts_off();
	}
	program.prepare_return(task->frame);
}

static void serve_alarms(const struct trap_frame *frame)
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
		serve_alarms(frame);
	else if (frame->vector == VECTOR_UART)
		link_service();
}

static void program_exception(struct trap_frame *frame)
{
	uint64_t address = read_cr2();

	interrupts_restore(program.allows_interrupts);
	kernel_lock();
	if (frame->vector != VECTOR_PAGE_FAULT || address >= USER_END ||
	    !program.page_fault(frame, address))
		program.exception(frame, address);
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
		if (program.page_fault(frame, address))
			resume = frame->rip;
		interrupts_off();
	}
	frame->rip = resume;
}

/* A diverted NMI needs no handler, since it asks only for the task's pending work. */
void program_trap(struct trap_frame *frame)
{
	if (frame->vector < VECTOR_EXCEPTIONS)
		program_exception(frame);
	else if (frame->vector != VECTOR_DIVERTED)
		interrupt(frame);
	program_return(current_task());
}

void kernel_trap(struct trap_frame *frame)
{
	if (unlikely(trap_is_fatal(frame->vector)))
		panic_trap(frame);

	struct cpu *cpu = this_cpu();

	if (cpu->task && program_owns(frame)) {
		cpu->task->frame = frame; /* in ring 0, it is not always at the top of the stack */
		program.trap(frame);
	} else if (frame->vector >= VECTOR_EXCEPTIONS) {
		interrupt(frame);
	} else if (frame->vector == VECTOR_DEBUG && cpu->debug_catcher) {
		cpu->debug_catcher(frame);
	} else if (trap_from_user(frame)) {
		visit_end(frame);
	} else {
		kernel_exception(frame);
	}
}

/* Outside a task, only the self-test runs code in ring 3. */
bool kernel_system_call(struct trap_frame *frame)
{
	if (unlikely(!current_task()))
		visit_end(frame);
	return program.system_call(frame);
}
