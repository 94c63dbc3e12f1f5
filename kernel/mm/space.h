/*
 * An address space: page tables, and what the stack walk knows of it. Its owner fills and frees the
 * lower half of the tables. All calls need the kernel lock.
 */
#pragma once

#include "common/base.h"

struct space {
	uint64_t *root;
	uint32_t cpus;                 /* that have it loaded */
	struct space_profile *profile; /* kept by kernel/profile */
};

/* Returns false if memory is exhausted. */
bool space_init(struct space *space);

/* No task may be in it, and the lower half is empty. */
void space_destroy(struct space *space);

/*
 * Call after changing present entries, and before freeing the pages or tables that they named.
 * Once it returns, no CPU has the old entries.
 */
void space_flush(struct space *space, uint64_t start, uint64_t end);

/* Makes this CPU use a space's tables, or with NULL the kernel's. Counters are stopped. */
void space_load(struct space *space);

/* Returns once every other CPU in the space has dropped its TLB and left any NMI handler. */
void tlb_shootdown(const struct space *space);

/* The other side of that, in VECTOR_FLUSH's handler and without the kernel lock. */
void tlb_answer_shootdown(void);
