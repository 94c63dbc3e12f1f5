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

/* One profile, while it is added to the pairs. */
struct adding {
	struct pairing *pairing;
	const struct profile *profile;
	uint32_t event;
	uint32_t *indices;            /* of each function's pair */
	const struct path **previous; /* of each origin's last sample */
};

static size_t depth_of(const struct adding *adding, const struct path *path)
{
	return adding->pairing->by_total ? arrlenu(path->functions) : 1;
}

/* Marks the pair of a path's `i`th function. Returns it, or NULL if it already had the latest mark.
 */
static struct pair *mark(const struct adding *adding, const struct path *path, size_t i)
{
	struct pair *pair = &adding->pairing->pairs[adding->indices[path->functions[i]]];

	if (pair->mark == adding->pairing->marks)
		return NULL;
	pair->mark = adding->pairing->marks;
	return pair;
}

/* A stretch begins for each function that the thread's previous sample did not have. */
static void count_stretches(void *context, const struct visit *visit)
{
	struct adding *adding = context;
	const struct path *path = &adding->profile->paths[visit->stack->path];
	const struct path **previous = &adding->previous[visit->origin - adding->profile->origins];

	if (path->event != adding->event || path == *previous)
		return;
	adding->pairing->marks++;
	for (size_t i = 0; *previous && i < depth_of(adding, *previous); i++)
		mark(adding, *previous, i);
	for (size_t i = 0; i < depth_of(adding, path); i++) {
		struct pair *pair = mark(adding, path, i);

		if (pair)
			pair->change.stretches++;
	}
	adding->pairing->all.change.stretches += !*previous;
	*previous = path;
}

static void add_side(struct pairing *pairing, const struct comparison *comparison, enum side side)
{
	struct profile *profile = comparison->profiles[side];
	struct adding adding = {pairing, profile, comparison->events[side], NULL, NULL};

	ARRAY_FOREACH(function, pairing->functions[side])
		arrput(adding.indices, find_pair(pairing, function->shown));
	if (!adding.indices)
		return;
	ARRAY_FOREACH(path, profile->paths) {
		if (!path_counts(path, adding.event))
			continue;
		pairing->marks++;
		for (size_t i = 0; i < depth_of(&adding, path); i++) {
			struct pair *pair = mark(&adding, path, i);

			if (pair)
				tally_add(&pair->change.tally[side], path->tally);
		}
	}
	pairing->all.change.tally[side] = profile->events[adding.event].total;
	adding.previous = allocate(arrlenu(profile->origins), sizeof(const struct path *));
	profile_replay(profile, count_stretches, &adding);
	free(adding.previous);
	arrfree(adding.indices);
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
	return change_is_real(&pair->change, pairing->all.change.tally,
			      pair == &pairing->all ? 1 : arrlenu(pairing->pairs));
}

const char *pair_verdict(const struct pairing *pairing, const struct pair *pair)
{
	if (!pair_is_real(pairing, pair))
		return "noise";
	return pair_share(pairing, pair) > 0 || !pair->change.tally[SIDE_OLD].weight ? "more"
										     : "less";
}

double pair_share(const struct pairing *pairing, const struct pair *pair)
{
	uint64_t whole = pairing->all.change.tally[SIDE_OLD].weight;

	return percent(pair->change.tally[SIDE_NEW].weight, whole) -
	       percent(pair->change.tally[SIDE_OLD].weight, whole);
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
		pair->importance = change_importance(&pair->change, pairing->all.change.tally);
	ARRAY_SORT(pairing->pairs, by_importance);
}
