/* Matches the functions of two profiles by name, and judges the change in each. */
#pragma once

#include "tools/report/format/diff.h"

struct pair {
	const char *name;
	struct change change;
	uint64_t mark; /* of the last chain in which it was seen */
	double importance;
};

struct pairing {
	struct pair *pairs;
	struct function_name *functions[SIDES]; /* in the order of each profile's */
	const struct profile *new_profile;
	struct intern names;
	struct pair all;
	bool by_total;
	uint64_t marks; /* handed out so far */
};

struct pairing pair_functions(const struct comparison *comparison, bool by_total);
void pairing_free(struct pairing *pairing);

/* Returns the pair of a function of the new profile, or `all` for NULL. */
const struct pair *pair_of(struct pairing *pairing, const struct function *function);

/* Sorts the pairs, the most important change first. After that, pair_of must not be used. */
void pairing_sort(struct pairing *pairing);

/* Whether the pair's change is more than sampling noise. */
bool pair_is_real(const struct pairing *pairing, const struct pair *pair);

/* Returns "more", "less" or "noise". */
const char *pair_verdict(const struct pairing *pairing, const struct pair *pair);

/* The change in percent of the old profile's whole weight. */
double pair_share(const struct pairing *pairing, const struct pair *pair);

static inline bool pair_has_samples(const struct pair *pair)
{
	return pair->change.tally[SIDE_OLD].samples || pair->change.tally[SIDE_NEW].samples;
}
