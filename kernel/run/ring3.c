/* How a Linux program enters and leaves the kernel. */
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "kernel/core/lock.h"
#include "kernel/linux/linux.h"
#include "kernel/profile/bareprof_calls.h"
#include "kernel/run/program.h"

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

static bool ring3_system_call(struct trap_frame *frame)
{
	struct task *task = current_task();
	bool only_rax = true;

	if (unlikely(is_bareprof_call(frame->error))) {
		serve_bareprof_call(frame);
	} else {
		interrupts_on();
		software_fire(SOFTWARE_SYSTEM_CALL, frame);
		kernel_lock();
		only_rax = linux_system_call(frame);
		kernel_unlock();
		interrupts_off();
	}
	if (likely(only_rax && !task->pending_work))
		return true;
	program_return(task);
	return false;
}

const struct program_kind linux_program = {
	.start = linux_start,
	.page_fault = linux_page_fault,
	.exception = linux_exception,
	.do_pending_work = linux_do_pending_work,
	.finish = linux_finish,
	.trap = program_trap,
	.system_call = ring3_system_call,
	.prepare_return = make_safe,
	.allows_interrupts = true,
};
