/* The kernel's side of include/bareprof.h. */
#pragma once

#include "arch/x86/trap.h"
#include "include/bareprof.h"

static inline bool is_bareprof_call(uint64_t number)
{
	return number - BAREPROF_BEGIN < BAREPROF_CALLS_END - BAREPROF_BEGIN;
}

/* Needs interrupts off and the kernel lock free. To repeat the call, it moves RIP and RCX back. */
void serve_bareprof_call(struct trap_frame *frame);
