/*
 * Shadow page tables, under which the program runs outside the traced ranges. They share all that
 * they can with the task's own tables. A page that lies wholly in a range is marked no-execute. A
 * page that also holds other code is replaced by a copy with INT3 in every byte of the ranges, so
 * that the other code runs at full speed.
 */
#pragma once

#include "common/base.h"

/* Each CPU has one, which starts zeroed. */
struct shadow {
	uint64_t *root; /* NULL if it must be built again */
	struct shadow_table *tables;
};

/* Call this before the run. */
void shadow_start(void);

/* Discards the tables, because the current task, its page tables or its code may have changed. */
void shadow_forget(struct shadow *shadow);

/*
 * Builds the tables if need be, and returns the root's physical address. Needs the kernel lock.
 * Ends the run if memory is exhausted.
 */
uint64_t shadow_root(struct shadow *shadow);
