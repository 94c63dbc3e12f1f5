/* The kernel's side of include/bareprof.h. */
#pragma once

#include "arch/x86/trap.h"
#include "include/bareprof.h"

static inline bool calls_own(uint64_t number)
{
	return number - BAREPROF_BEGIN < BAREPROF_CALLS_END - BAREPROF_BEGIN;
}

/* With interrupts off and without the kernel lock. It may move RIP, and RCX with it. */
void calls_serve(struct trap_frame *frame);
