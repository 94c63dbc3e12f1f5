/* Counts basic blocks, and keeps the ordered trace. Each goes to the log when its buffer fills. */
#pragma once

#include "common/cover.h"

/* Call this before the run. */
void tally_start(enum cover_method method);

/* Counts one execution of `block`, whose own count is ignored. Needs the kernel lock. */
void tally_block(const struct cover_block *block);

/* The same, but only for a block that is in the table already. Returns whether it was. */
bool tally_again(const struct cover_block *block);

/* Adds a branch to the current task's trace, if the plan asks for one. Needs the kernel lock. */
void tally_step(uint64_t from, uint64_t to);

void tally_finish(void);
