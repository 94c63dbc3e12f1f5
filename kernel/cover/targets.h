/* Finds the traced ranges in the current address space. The lookups need the kernel lock. */
#pragma once

#include "common/cover.h"
#include "kernel/profile/code.h"

/* cover_start sets this. */
extern const struct plan *cover_plan;

static inline const struct cover_targets *targets(void)
{
	return plan_at(cover_plan, cover_plan->details);
}

/* Returns the traced file that `code` belongs to, or NULL. */
const struct cover_file *traced_file(const struct code *code);

/* The traced file and range that hold an address, if there are any. */
struct target {
	uint64_t start, size;          /* the range as it is loaded; both 0 if none */
	const struct cover_file *file; /* NULL for a file that is not traced */
	uint64_t bias;
};

struct target target_at(uint64_t address);

static inline bool target_holds(const struct target *target, uint64_t address)
{
	return address - target->start < target->size;
}
