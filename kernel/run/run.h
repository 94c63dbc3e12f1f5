/* One run of the program, from the plan to its end. */
#pragma once

#include "common/plan.h"

/* NULL until the boot module has been checked. */
const struct plan *run_plan(void);
void run_set_plan(const struct plan *checked);

/* The TSC when this run started: zero on the program's monotonic clock. */
uint64_t run_start_tsc(void);

/* False in the runs of `stat` whose output and files are not sent. */
bool run_is_shown(void);

/* True in the passes of the first run after the warm-up, whose exits and switches are logged. */
bool run_is_reported(void);

/*
 * Ends the run: stops measuring, takes every CPU away from its task, and calls linux_finish.
 * Needs the kernel lock, in a task.
 */
_Noreturn void run_end(enum run_end end, uint32_t status);

/* The same with RUN_FAILED, after a notice. */
_Noreturn void run_fail(const char *pattern, ...) PRINTF(1, 2);

struct run_outcome {
	enum run_end end;
	uint32_t status;
	uint64_t ticks, interrupts; /* over all runs */
};

/* Boot only: runs the program as often as the plan says. */
struct run_outcome run_all(void);

/* Asks for the run to end soon. From anywhere but NMI. */
void run_request_end(enum run_end end);
bool run_end_is_requested(void);

/* For the scheduler, with the kernel lock: acts on such a request. */
void run_poll(void);
bool run_has_ended(void);
