/* What the rest of the kernel's core needs of the scheduler. */
#pragma once

#include "common/base.h"

/* Before each run, on the boot CPU. */
void schedule_reset(void);

/* This CPU's idle loop: runs its tasks, and returns once the run has ended. */
void schedule_run(void);

/* Where a new task starts. */
void schedule_first_entry(void);

/* With the kernel lock: gives up the CPU for good, because the run has ended. */
_Noreturn void schedule_abandon(void);
