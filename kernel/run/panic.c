/* Reports a panic with its backtrace, and stops the machine. */
#include "kernel/run/panic.h"
#include "arch/x86/tsc.h"
#include "boot/firmware.h"
#include "drivers/screen/screen.h"
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/mm/stack.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/log.h"
#include "kernel/run/conditions.h"
#include "kernel/run/leave.h"
#include "kernel/run/run.h"
#include "kernel/sched/watchdog.h"

#define SHOWN_FRAMES 12

const char *exception_name(uint64_t vector)
{
	static const char *const names[VECTOR_EXCEPTIONS] = {
		[VECTOR_DIVIDE] = "divide error",
		[VECTOR_DEBUG] = "debug exception",
		[VECTOR_BREAKPOINT] = "breakpoint",
		[VECTOR_INVALID_OPCODE] = "invalid instruction",
		[VECTOR_NO_FPU] = "vector registers unavailable",
		[VECTOR_DOUBLE_FAULT] = "double fault",
		[VECTOR_STACK_FAULT] = "stack fault",
		[VECTOR_PROTECTION] = "general protection fault",
		[VECTOR_PAGE_FAULT] = "page fault",
		[VECTOR_X87] = "x87 exception",
		[VECTOR_ALIGNMENT] = "alignment check",
		[VECTOR_MACHINE_CHECK] = "machine check",
		[VECTOR_SIMD] = "SIMD exception",
	};

	return vector < COUNT_OF(names) && names[vector] ? names[vector] : "exception";
}

void shut_down(void)
{
	link_finish();
	if (run_plan()->then == PLAN_THEN_HALT && !firmware_loader) {
		do
			tsc_delay(NS_PER_SECOND);
		while (link_repeat());
	}
	leave_machine();
}

static void show_trace(void (*write)(const char *text), const struct note_backtrace *trace,
		       size_t depth)
{
	char text[256];

	format(text, sizeof(text), "\nbareprof: kernel panic: %s\n", trace->message);
	write(text);
	for (size_t i = 0; i < min_u64(depth, SHOWN_FRAMES); i++) {
		format(text, sizeof(text), "  at %#lx\n", trace->frames[i]);
		write(text);
	}
}

static _Noreturn void report(const struct trap_frame *frame, const char *message)
{
	static _Atomic bool has_panicked;
	static union backtrace note;
	uint64_t *frames = note.frames;

	interrupts_off();
	if (atomic_exchange(&has_panicked, true))
		leave_when_told();
	find_own_cpu();
	counters_pause();
	conditions_abandon();
	note.trace.pid = PMCLOG_KERNEL_PID;
	format(note.trace.message, sizeof(note.trace.message), "%s", message);

	size_t depth = 1;

	frames[0] = frame->rip;
	if (!stack_guard_holds(frame->rsp))
		depth = (size_t)(chain_walk(this_cpu(), NULL, frame, frames).end - frames);

	bool has_link = link_seize();

	watchdog_stop();
	if (!firmware_loader) /* the way back to a loader needs the boot CPU, and halts the rest */
		halt_other_cpus();
	if (!has_link) {
		show_trace(link_send_raw, &note.trace, depth);
		leave_machine();
	}
	show_trace(screen_print, &note.trace, depth);
	log_start(run_plan());
	log_kernel_image();
	log_note(NOTE_BACKTRACE, &note, sizeof(note.trace) + depth * sizeof(uint64_t));
	log_finish((struct note_trailer){.end = RUN_PANIC});
	shut_down();
}

void panic_trap(const struct trap_frame *frame)
{
	bool has_overflowed =
		(frame->vector == VECTOR_DOUBLE_FAULT || frame->vector == VECTOR_PAGE_FAULT) &&
		stack_guard_holds(read_cr2());
	char message[160];

	if (frame->vector == VECTOR_PANIC)
		report(frame, (const char *)frame->rdi);
	format(message, sizeof(message), "%s (vector %lu, error %#lx) at %#lx; CR2 %#lx, RSP %#lx",
	       has_overflowed ? "stack overflow" : exception_name(frame->vector), frame->vector,
	       frame->error, frame->rip, read_cr2(), frame->rsp);
	report(frame, message);
}
