/* How the kernel ends, well or badly. For panic itself, see print.h. */
#pragma once

#include "arch/x86/trap.h"

/* Panics about an exception that the kernel did not expect. GS need not be the kernel's. */
_Noreturn void panic_trap(const struct trap_frame *frame);

/* "page fault" and the like. */
const char *exception_name(uint64_t vector);

/* Ends the stream, and then the machine as the plan says. */
_Noreturn void shut_down(void);
