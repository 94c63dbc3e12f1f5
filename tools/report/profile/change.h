/* Tells a real change between two profiles from sampling noise. */
#pragma once

#include "tools/report/profile/profile.h"

enum side {
	SIDE_NEW,
	SIDE_OLD,
	SIDES
};

/*
 * Whether the weights of one `part` differ by more than chance allows, given the tallies of `all`
 * samples. Among comparisons of `tests` parts each, at most one in 20 shows a false change.
 */
bool change_is_real(const struct tally part[SIDES], const struct tally all[SIDES], size_t tests);

/* The size of the change, scaled down as far as noise may explain it. It serves for sorting. */
double change_importance(const struct tally part[SIDES], const struct tally all[SIDES]);

/* Returns interned text such as "+12.5%", "new" or "gone". */
const char *change_text(const struct tally part[SIDES]);
