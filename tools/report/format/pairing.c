/* Sums each function of two profiles under a name that both share. */
#include "tools/report/format/pairing.h"

#include "tools/report/profile/rows.h"

/* Names functions by their stems, because each build may split and clone them differently. */
static void name_sides(struct pairing *pairing, const struct comparison *comparison)
{
	struct function_name **all = NULL;

	for (int side = 0; side < SIDES; side++) {
		ARRAY_FOREACH(function, comparison->profiles[side]->functions)
			arrput(pairing->functions[side], function->naming);
		ARRAY_FOREACH(name, pairing->functions[side]) {
			name->is_old = side == SIDE_OLD;
			arrput(all, name);
		}
	}
	function_names_distinguish(all, comparison->profiles[SIDE_NEW]->options.full_names
						? SPELLING_FULL_STEM
						: SPELLING_SHORT_STEM);
	arrfree(all);
}

static uint32_t find_pair(struct pairing *pairing, const char *name)
{
	uint32_t index = intern(&pairing->names, &name, sizeof(name));

	if (index == arrlenu(pairing->pairs))
		arrput(pairing->pairs, (struct pair){.name = name});
	return index;
}

static void add_side(struct pairing *pairing, const struct comparison *comparison, enum side side)
{
	const struct profile *profile = comparison->profiles[side];
	uint32_t *indices = NULL;

	ARRAY_FOREACH(function, pairing->functions[side])
		arrput(indices, find_pair(pairing, function->shown));
	ARRAY_FOREACH(path, profile->paths) {
		if (!indices || !path_counts(path, comparison->events[side]))
			continue;
		for (size_t i = 0; i < (pairing->by_total ? arrlenu(path->functions) : 1); i++) {
			struct pair *pair = &pairing->pairs[indices[path->functions[i]]];

			if (pair->counted != path)
				tally_add(&pair->tally[side], path->tally);
			pair->counted = path;
		}
	}
	pairing->all.tally[side] = profile->events[comparison->events[side]].total;
	arrfree(indices);
}

static int by_importance(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	if (a->importance != b->importance)
		return a->importance < b->importance ? 1 : -1;
	return strcmp(a->name, b->name);
}

struct pairing pair_functions(const struct comparison *comparison, bool by_total)
{
	struct pairing pairing = {.all.name = "[all]",
				  .new_profile = comparison->profiles[SIDE_NEW],
				  .by_total = by_total};

	name_sides(&pairing, comparison);
	add_side(&pairing, comparison, SIDE_OLD);
	add_side(&pairing, comparison, SIDE_NEW);
	return pairing;
}

void pairing_free(struct pairing *pairing)
{
	arrfree(pairing->functions[SIDE_OLD]);
	arrfree(pairing->functions[SIDE_NEW]);
	arrfree(pairing->pairs);
	intern_free(&pairing->names);
}

bool pair_is_real(const struct pairing *pairing, const struct pair *pair)
{
	return change_is_real(pair->tally, pairing->all.tally,
			      pair == &pairing->all ? 1 : arrlenu(pairing->pairs));
}

const char *pair_verdict(const struct pairing *pairing, const struct pair *pair)
{
	if (!pair_is_real(pairing, pair))
		return "noise";
	return pair_share(pairing, pair) > 0 || !pair->tally[SIDE_OLD].weight ? "more" : "less";
}

double pair_share(const struct pairing *pairing, const struct pair *pair)
{
	uint64_t whole = pairing->all.tally[SIDE_OLD].weight;

	return percent(pair->tally[SIDE_NEW].weight, whole) -
	       percent(pair->tally[SIDE_OLD].weight, whole);
}

const struct pair *pair_of(struct pairing *pairing, const struct function *function)
{
	if (!function)
		return &pairing->all;
	size_t position = (size_t)(function - pairing->new_profile->functions);
	uint32_t index = find_pair(pairing, pairing->functions[SIDE_NEW][position].shown);

	return &pairing->pairs[index];
}

void pairing_sort(struct pairing *pairing)
{
	ARRAY_FOREACH(pair, pairing->pairs)
		pair->importance = change_importance(pair->tally, pairing->all.tally);
	ARRAY_SORT(pairing->pairs, by_importance);
}
