/* Sums a profile into one row for each function. */
#pragma once

#include "tools/report/profile/profile.h"

struct row {
	const struct function *function;
	struct tally self;  /* samples in the function itself */
	struct tally total; /* also in what it called; a recursive function counts once */
};

/* An array (array.h) of the functions that have samples of `event`, most self weight first. */
struct row *profile_rows(const struct profile *profile, uint32_t event);

/*
 * The same for the direct callers, or callees, of the functions called `name`.
 * `self` and `total` are both the samples that went through that call.
 */
struct row *profile_neighbours(const struct profile *profile, uint32_t event, const char *name,
			       bool callers);

/* Sorts rows by self weight, largest first. */
void rows_sort(struct row *rows);

/* Returns `part` as a percentage of `whole`, or 0 if `whole` is 0. */
static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
