/* How the kernel stops, normally or in a panic. For panic itself, see kernel/core/assert.h. */
#pragma once

#include "arch/x86/trap.h"

/* Reports a panic, or an exception that the kernel did not expect. GS may have any value. */
_Noreturn void panic_trap(const struct trap_frame *frame);

/* Returns a name such as "page fault". */
const char *exception_name(uint64_t vector);

/* Ends the stream, and then the machine as the plan says. */
_Noreturn void shut_down(void);
