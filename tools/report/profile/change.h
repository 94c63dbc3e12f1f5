/* Tells a real change between two profiles from sampling noise. */
#pragma once

#include "tools/report/profile/profile.h"

enum side {
	SIDE_NEW,
	SIDE_OLD,
	SIDES
};

/* The samples of one function, or of a whole event, in both profiles. */
struct change {
	struct tally tally[SIDES];
	uint64_t stretches; /* its samples that do not follow one of its own in the same thread */
};

/*
 * Whether the two weights differ by more than chance allows, given the tallies of `all` samples.
 * Among comparisons of `tests` functions each, at most one in 20 shows a false change.
 */
bool change_is_real(const struct change *change, const struct tally all[SIDES], size_t tests);

/* The size of the change, scaled down as far as noise may explain it. It serves for sorting. */
double change_importance(const struct change *change, const struct tally all[SIDES]);

/* Returns interned text such as "+12.5%", "new" or "gone". */
const char *change_text(const struct tally part[SIDES]);
