/* Carrying out a plan: running its program as often as it says. */
#pragma once

#include "kernel/sched/run.h"

/* NULL until the boot module has been checked. */
const struct plan *run_plan(void);
void run_set_plan(const struct plan *checked);

struct run_outcome {
	enum run_end end;
	uint32_t status;
	uint64_t ticks, interrupts; /* over all runs */
};

/* Boot only: runs the program as often as the plan says. */
struct run_outcome run_all(void);
