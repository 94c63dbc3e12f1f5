/* Sums runs of code, and keeps the ordered trace. Both go to the log as their buffers fill. */
#pragma once

#include "common/cover.h"

/* Before the run. */
void tally_start(enum cover_method method);

/* These two need the kernel lock. Counts one pass through `run`, whose own count is ignored. */
void tally_run(const struct cover_run *run);

/* For the current task. Does nothing unless the plan asks for the trace. */
void tally_step(uint64_t from, uint64_t to);

void tally_finish(void);
