/* Where the plan's ranges lie in the current task's space. The lookups need the kernel lock. */
#pragma once

#include "common/cover.h"
#include "kernel/profile/code.h"

/* cover_start sets this. */
extern const struct plan *cover_plan;

static inline const struct cover_targets *targets(void)
{
	return plan_at(cover_plan, cover_plan->details);
}

/* NULL for code that is not traced. */
const struct cover_file *target_of(const struct code *code);

/* What lies at an address. */
struct place {
	uint64_t start, size;          /* of the range there, as it is loaded; both 0 if none */
	const struct cover_file *file; /* NULL for a file that is not traced */
	uint64_t bias;
};

struct place place_at(uint64_t address);

static inline bool place_holds(const struct place *place, uint64_t address)
{
	return address - place->start < place->size;
}
