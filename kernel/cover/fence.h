/*
 * The page tables for running outside the ranges. They share all that they can with the task's own.
 * A page that lies wholly in a range cannot be executed. For a page that other code shares, there
 * is a copy with INT3 in every byte of the ranges, so that the other code runs at full speed.
 */
#pragma once

#include "common/base.h"

/* Before the run. */
void fence_start(void);

/* The current task, its page tables or its code may have changed. */
void fence_forget(void);

/* The physical address of the root. Ends the run if memory is exhausted. */
uint64_t fence_root(void);
