/* The kind of program that runs: Linux's in ring 3, or a freestanding one in ring 0. */
#pragma once

#include "arch/x86/trap.h"
#include "common/plan.h"

struct task;

/* See kernel/linux/linux.h for what each does. */
struct program_kind {
	bool (*start)(const struct plan *plan);
	bool (*system_call)(struct trap_frame *frame);
	bool (*page_fault)(const struct trap_frame *frame, uint64_t address);
	void (*exception)(struct trap_frame *frame, uint64_t address);
	void (*do_pending_work)(struct trap_frame *frame);
	void (*finish)(void);
};

extern const struct program_kind linux_program, ring0_program;

/* Written once, before the first run. */
extern const struct program_kind *program;

/* With interrupts off: does the task's pending work, and makes its frame safe to load. */
void program_return(struct task *task);
