/* The kernel's side of trap_visit_user. */
#pragma once

#include "arch/x86/trap.h"

/* For an exception or system call from ring 3 on a CPU that has no task. */
_Noreturn void visit_end(const struct trap_frame *frame);
