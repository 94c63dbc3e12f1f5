/* One run of the program, from the plan to its end. */
#pragma once

#include "common/plan.h"

const struct plan *run_plan(void);

/* The TSC when this run started: zero on the program's monotonic clock. */
uint64_t run_start_tsc(void);

/* False in the runs of `stat` whose output and files are not sent. */
bool run_is_shown(void);

/*
 * Ends the run: stops measuring, takes every CPU away from its task, and calls linux_finish.
 * Needs the kernel lock, in a task.
 */
_Noreturn void run_end(enum run_end end, uint32_t status);
