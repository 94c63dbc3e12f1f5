/*
 * An address space is a set of page tables. Its owner fills and frees their lower half. All
 * functions need the kernel lock, except for the last.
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

/* No task may be in the space, and its lower half must be empty. */
void space_destroy(struct space *space);

/*
 * Call after changing present entries, and before freeing the pages that they named. Once it
 * returns, no CPU will use the old entries.
 */
void space_flush(struct space *space, uint64_t start, uint64_t end);

/*
 * Call this too before freeing page tables. An idle CPU keeps its last space loaded, so that its
 * TLB survives a sleep, and it may walk the tables speculatively.
 */
void space_evict_idle(struct space *space);

/* Loads a space's tables on this CPU, or the kernel's if `space` is NULL. */
void space_load(struct space *space);

/* Returns once every other busy CPU in the space has dropped its TLB and left any NMI handler. */
void tlb_shootdown(const struct space *space);

/* Answers a shootdown, in VECTOR_FLUSH's handler. */
void tlb_answer_shootdown(void);
