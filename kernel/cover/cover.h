/*
 * Exact branch tracing of the address ranges that the user chose. Inside them the program is
 * followed by reading the LBR in batches, or else single-stepped with the trap flag. Outside them
 * it runs at full speed under shadow page tables, in which any entry to a range traps. Both are
 * undone on entry to the kernel, so the rest of the kernel sees neither.
 */
#pragma once

#include "arch/x86/trap.h"
#include "common/plan.h"

/* Call these before the run and after it. */
void cover_start(const struct plan *plan);
void cover_finish(void);

/*
 * Call this first at each trap or system call of the program, with interrupts off. Returns true if
 * the tracer caused the trap, in which case the program must resume at once.
 */
bool cover_trap(struct trap_frame *frame);

/* Call this last before any other return to the program, with interrupts off. */
void cover_return(struct trap_frame *frame);
