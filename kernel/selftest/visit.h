/* Lets the self-test run code in ring 3 without a task. */
#pragma once

#include "arch/x86/trap.h"

/* Enters ring 3 with `frame`. Returns at the first trap, with that trap's registers in `frame`. */
void visit_user(struct trap_frame *frame);

/* Ends the visit. The trap handler calls it for a trap from ring 3 on a CPU that has no task. */
_Noreturn void visit_end(const struct trap_frame *frame);
