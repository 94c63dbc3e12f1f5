/* Compares two profiles, as a table or as a flame graph. */
#include "tools/report/format/diff.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"
#include "tools/report/format/svg.h"
#include "tools/report/profile/rows.h"

struct pair {
	const char *name;
	struct tally tally[SIDES];
	const struct path *counted; /* the last one added */
	double importance;
};

struct pairing {
	struct pair *pairs;
	struct function_name *functions[SIDES]; /* in the order of each profile's */
	const struct profile *new_profile;
	struct intern names;
	struct pair all;
	bool by_total;
};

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

static uint64_t distance(const struct pair *pair)
{
	uint64_t now = pair->tally[SIDE_NEW].weight, before = pair->tally[SIDE_OLD].weight;

	return max_u64(now, before) - min_u64(now, before);
}

static int by_importance(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	if (a->importance != b->importance)
		return a->importance < b->importance ? 1 : -1;
	return strcmp(a->name, b->name);
}

static struct pairing pair_functions(const struct comparison *comparison, bool by_total)
{
	struct pairing pairing = {.all.name = "[all]",
				  .new_profile = comparison->profiles[SIDE_NEW],
				  .by_total = by_total};

	name_sides(&pairing, comparison);
	add_side(&pairing, comparison, SIDE_OLD);
	add_side(&pairing, comparison, SIDE_NEW);
	return pairing;
}

static void pairing_free(struct pairing *pairing)
{
	arrfree(pairing->functions[SIDE_OLD]);
	arrfree(pairing->functions[SIDE_NEW]);
	arrfree(pairing->pairs);
	intern_free(&pairing->names);
}

static bool is_real(const struct pairing *pairing, const struct pair *pair)
{
	return change_is_real(pair->tally, pairing->all.tally,
			      pair == &pairing->all ? 1 : arrlenu(pairing->pairs));
}

static void print_pair(FILE *out, const struct pairing *pairing, const struct pair *pair)
{
	uint64_t now = pair->tally[SIDE_NEW].weight, before = pair->tally[SIDE_OLD].weight;
	uint64_t whole = pairing->all.tally[SIDE_OLD].weight;
	bool real = is_real(pairing, pair), colored = real && wants_color(out);

	fprintf(out, "%s%14" PRIu64 " %14" PRIu64 " %9s %+8.2f%%  %-7s  %s%s\n",
		!colored       ? ""
		: now > before ? "\033[31m"
			       : "\033[32m",
		before, now, change_text(pair->tally), percent(now, whole) - percent(before, whole),
		!real          ? "noise"
		: now > before ? "more"
			       : "less",
		pair->name, colored ? "\033[m" : "");
}

static bool has_line(const struct fact *lines, const struct fact *wanted)
{
	ARRAY_FOREACH(line, lines)
		if (strcmp(line->key, wanted->key) == 0 && strcmp(line->value, wanted->value) == 0)
			return true;
	return false;
}

/* Summarises the old profile, and adds the lines in which the new one differs. */
static struct fact *describe_sides(const struct comparison *comparison)
{
	struct fact *lines = NULL;

	for (int side = SIDE_OLD; side >= SIDE_NEW; side--) {
		struct fact *more =
			summary_of(comparison->profiles[side], comparison->events[side]);

		arrput(lines, ((struct fact){side == SIDE_OLD ? "Old" : "New",
					     intern_safe(comparison->paths[side])}));
		ARRAY_FOREACH(line, more)
			if (!has_line(lines, line))
				arrput(lines, *line);
		arrfree(more);
	}
	return lines;
}

void print_diff_table(FILE *out, const struct comparison *comparison)
{
	struct pairing pairing = pair_functions(comparison, comparison->by_total);
	uint64_t whole = pairing.all.tally[SIDE_OLD].weight;
	size_t omitted = 0;

	summary_print(out, "", describe_sides(comparison));
	fprintf(out, "\n%14s %14s %9s %9s  %-7s  Function (%s)\n", "Old", "New", "Change", "Of all",
		"Verdict", comparison->by_total ? "total" : "self");
	print_pair(out, &pairing, &pairing.all);
	ARRAY_FOREACH(pair, pairing.pairs)
		pair->importance = change_importance(pair->tally, pairing.all.tally);
	ARRAY_SORT(pairing.pairs, by_importance);
	ARRAY_FOREACH(pair, pairing.pairs) {
		if (!pair->tally[SIDE_OLD].samples && !pair->tally[SIDE_NEW].samples)
			continue;
		if (percent(distance(pair), whole) >= comparison->percent_limit ||
		    is_real(&pairing, pair))
			print_pair(out, &pairing, pair);
		else
			omitted++;
	}
	print_omitted(out, omitted);
	pairing_free(&pairing);
}

static const char *paired_name(const struct pairing *pairing, const struct function *function)
{
	return pairing->functions[SIDE_NEW][function - pairing->new_profile->functions].shown;
}

/*
 * Colours a frame by the change in its function's total. Comparing chains would mislead, because
 * one newly inlined caller changes every chain below it.
 */
static struct frame_style paint_by_change(void *context, const struct call_node *node)
{
	struct pairing *pairing = context;
	uint32_t index = node->function ? find_pair(pairing, paired_name(pairing, node->function))
					: NO_INDEX;
	const struct pair *pair = index == NO_INDEX ? &pairing->all : &pairing->pairs[index];
	double now = (double)pair->tally[SIDE_NEW].weight,
	       before = (double)pair->tally[SIDE_OLD].weight;
	unsigned pale = 215 - (unsigned)(130 * fabs(now - before) / fmax(now, before));
	uint32_t color = now > before ? rgb(255, pale, pale) : rgb(pale, pale + 20, 255);

	return (struct frame_style){is_real(pairing, pair) ? color : rgb(225, 225, 225),
				    change_text(pair->tally)};
}

void print_diff_svg(FILE *out, const struct comparison *comparison)
{
	struct pairing pairing = pair_functions(comparison, true);
	struct fact *lines = describe_sides(comparison);
	struct report report = {.profile = comparison->profiles[SIDE_NEW],
				.event = comparison->events[SIDE_NEW],
				.percent_limit = comparison->percent_limit,
				.out = out};

	arrput(lines,
	       ((struct fact){"Colours", "a function's total grew (red), shrank (blue) or is "
					 "within the noise (grey); widths are the new profile's"}));
	draw_flame_graph(&report, lines, paint_by_change, &pairing);
	pairing_free(&pairing);
}
