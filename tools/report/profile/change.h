/* Telling a change between two profiles from sampling noise. */
#pragma once

#include "tools/report/profile/profile.h"

enum side {
	SIDE_NEW,
	SIDE_OLD,
	SIDES
};

/*
 * Whether the weights of one `part` differ by more than chance allows, given the tallies of `all`
 * samples. Chance may pass as a change once in 20 comparisons of `tests` parts each.
 */
bool change_is_real(const struct tally part[SIDES], const struct tally all[SIDES], size_t tests);

/* Lasting text such as "+12.5%", "new" or "gone". */
const char *change_text(const struct tally part[SIDES]);
