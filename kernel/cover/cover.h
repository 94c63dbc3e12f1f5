/*
 * Exact branch tracing of the program. Inside the ranges it runs with the trap flag.
 * Outside them it runs freely, under page tables in which any way into a range traps. The rest of
 * the kernel sees neither: both are undone as the kernel is entered.
 */
#pragma once

#include "arch/x86/trap.h"
#include "common/plan.h"

/* Written once, by cover_start. The last two calls are made only if it is set. */
extern bool covering;

/* Before the run and after it. */
void cover_start(const struct plan *plan);
void cover_finish(void);

/*
 * First thing at each trap or system call of the program, with interrupts off. Returns true if the
 * trap was the tracer's own, and the program is to go on at once.
 */
bool cover_trap(struct trap_frame *frame);

/* Last thing before any other return to the program, with interrupts off. */
void cover_return(struct trap_frame *frame);
