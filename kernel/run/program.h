/*
 * The kinds of program: a Linux program in ring 3, and a freestanding one in ring 0. Either may
 * also run under the branch tracer.
 */
#pragma once

#include "kernel/sched/task.h"

struct program_kind {
	/* These need the kernel lock. kernel/linux/linux.h says what each does. */
	bool (*start)(const struct plan *plan);
	bool (*page_fault)(const struct trap_frame *frame, uint64_t address);
	void (*exception)(struct trap_frame *frame, uint64_t address);
	void (*do_pending_work)(struct trap_frame *frame);
	void (*finish)(void);

	/*
	 * These are called without the lock and with interrupts off. The first two do all the work
	 * of kernel_trap and kernel_system_call. The third is the last step of program_return.
	 */
	void (*trap)(struct trap_frame *frame);
	bool (*system_call)(struct trap_frame *frame);
	void (*prepare_return)(struct trap_frame *frame);

	bool allows_interrupts; /* while the kernel works for the program */
};

extern const struct program_kind linux_program, ring0_program;

/* Returns the same kind of program, run under the branch tracer. */
struct program_kind traced_program(const struct program_kind *kind);

/* Written once, before the first run. */
extern struct program_kind program;

/* Handles an interrupt or exception that has struck the program, and calls program_return. */
void program_trap(struct trap_frame *frame);

/* Does the task's pending work before it goes back to the program. Interrupts must be off. */
void program_return(struct task *task);
