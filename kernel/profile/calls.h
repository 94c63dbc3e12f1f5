/* The kernel's side of include/bareprof.h. */
#pragma once

#include "arch/x86/trap.h"
#include "include/bareprof.h"

static inline bool calls_own(uint64_t number)
{
	return number - BAREPROF_BEGIN < BAREPROF_CALLS_END - BAREPROF_BEGIN;
}

/* Needs interrupts off and the kernel lock free. To repeat the call, it moves RIP and RCX back. */
void calls_serve(struct trap_frame *frame);
