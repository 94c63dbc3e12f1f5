/*
 * The page tables for running outside the ranges. They share all that they can with the task's own.
 * A page that lies wholly in a range cannot be executed. For a page that other code shares, there
 * is a copy with INT3 in every byte of the ranges, so that the other code runs at full speed.
 */
#pragma once

#include "common/base.h"

/* One for each CPU. All zeros at first. */
struct fence {
	uint64_t *root; /* NULL if it must be built again */
	struct fence_table *tables;
};

/* Before the run. */
void shadow_start(void);

/* The current task, its page tables or its code may have changed. */
void shadow_forget(struct fence *fence);

/* The physical address of the root. Needs the kernel lock. Ends the run if memory is exhausted. */
uint64_t shadow_root(struct fence *fence);
