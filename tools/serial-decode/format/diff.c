#include "tools/serial-decode/format/diff.h"

#include <inttypes.h>
#include <string.h>

#include "tools/serial-decode/format/format.h"
#include "tools/serial-decode/format/summary.h"
#include "tools/serial-decode/format/svg.h"
#include "tools/serial-decode/profile/change.h"
#include "tools/serial-decode/profile/rows.h"

struct pair {
	const char *name;
	struct tally tally[SIDES];
	const struct stack *counted; /* the last one added */
};

struct pairing {
	struct pair *pairs;
	struct intern names;
};

/* Compilers split and clone functions differently from one build to the next. */
static const char *source_name(const char *name)
{
	static const char *const marks[] = {".isra.", ".constprop.", ".part.",
					    ".cold",  ".lto_priv.",  ".llvm."};
	size_t length = strlen(name);

	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		const char *mark = strstr(name, marks[i]);

		if (mark && (mark[strlen(marks[i])] <= '9'))
			length = min_u64(length, (size_t)(mark - name));
	}
	return intern_owned(format_text("%.*s", (int)length, name));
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

	ARRAY_FOREACH(function, profile->functions)
		arrput(indices, find_pair(pairing, source_name(function->name)));
	ARRAY_FOREACH(stack, profile->stacks) {
		if (!indices || !stack_counts(stack, comparison->events[side]))
			continue;
		for (size_t i = 0; i < (comparison->by_total ? arrlenu(stack->functions) : 1);
		     i++) {
			struct pair *pair = &pairing->pairs[indices[stack->functions[i]]];

			if (pair->counted != stack)
				tally_add(&pair->tally[side], stack->tally);
			pair->counted = stack;
		}
	}
	arrfree(indices);
}

static uint64_t distance(const struct pair *pair)
{
	uint64_t now = pair->tally[SIDE_NEW].weight, before = pair->tally[SIDE_OLD].weight;

	return max_u64(now, before) - min_u64(now, before);
}

static int by_distance(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return compare_u64(distance(b), distance(a)) ?: strcmp(a->name, b->name);
}

/* The functions that have samples on either side, the largest change first. */
static struct pair *pair_functions(const struct comparison *comparison)
{
	struct pairing pairing = {0};
	struct pair *sampled = NULL;

	add_side(&pairing, comparison, SIDE_OLD);
	add_side(&pairing, comparison, SIDE_NEW);
	ARRAY_FOREACH(pair, pairing.pairs)
		if (pair->tally[SIDE_OLD].samples || pair->tally[SIDE_NEW].samples)
			arrput(sampled, *pair);
	arrfree(pairing.pairs);
	intern_free(&pairing.names);
	ARRAY_SORT(sampled, by_distance);
	return sampled;
}

static void print_pair(FILE *out, const struct pair *pair, const struct tally all[SIDES],
		       size_t tests)
{
	uint64_t now = pair->tally[SIDE_NEW].weight, before = pair->tally[SIDE_OLD].weight;
	bool real = change_is_real(pair->tally, all, tests), colored = real && wants_color(out);

	fprintf(out, "%s%14" PRIu64 " %14" PRIu64 " %9s %+8.2f%%  %-7s  %s%s\n",
		!colored       ? ""
		: now > before ? "\033[31m"
			       : "\033[32m",
		before, now, change_text(pair->tally),
		percent(now, all[SIDE_OLD].weight) - percent(before, all[SIDE_OLD].weight),
		!real          ? "noise"
		: now > before ? "more"
			       : "less",
		pair->name, colored ? "\033[m" : "");
}

static struct fact *describe_sides(const struct comparison *comparison)
{
	struct fact *lines = NULL;

	for (int side = SIDE_OLD; side >= SIDE_NEW; side--) {
		struct fact *more =
			summary_of(comparison->profiles[side], comparison->events[side]);

		arrput(lines, ((struct fact){side == SIDE_OLD ? "Old" : "New",
					     intern_safe(comparison->paths[side])}));
		ARRAY_FOREACH(line, more)
			arrput(lines, *line);
		arrfree(more);
	}
	return lines;
}

void print_diff_table(FILE *out, const struct comparison *comparison)
{
	struct pair *pairs = pair_functions(comparison), all = {.name = "[all]"};
	size_t omitted = 0;

	for (int side = 0; side < SIDES; side++)
		all.tally[side] =
			comparison->profiles[side]->events[comparison->events[side]].total;
	summary_print(out, "", describe_sides(comparison));
	fprintf(out, "\n%14s %14s %9s %9s  %-7s  Function (%s)\n", "Old", "New", "Change", "Of all",
		"Verdict", comparison->by_total ? "total" : "self");
	print_pair(out, &all, all.tally, 1);
	ARRAY_FOREACH(pair, pairs)
		if (percent(distance(pair), all.tally[SIDE_OLD].weight) >=
			    comparison->percent_limit ||
		    change_is_real(pair->tally, all.tally, arrlenu(pairs)))
			print_pair(out, pair, all.tally, arrlenu(pairs));
		else
			omitted++;
	print_omitted(out, omitted);
	arrfree(pairs);
}

void print_diff_svg(FILE *out, const struct comparison *comparison)
{
	struct fact *lines = describe_sides(comparison);
	struct call_tree tree = {0};

	for (int side = 0; side < SIDES; side++)
		call_tree_add(&tree, comparison->profiles[side], comparison->events[side],
			      (enum side)side, false);
	call_tree_sort(&tree, TREE_BY_NAME, comparison->percent_limit);
	arrput(lines, ((struct fact){"Colours", "red grew, blue shrank, grey is within the noise; "
						"widths are the new profile's"}));
	draw_flame_graph(out, &tree, lines);
	call_tree_free(&tree);
}
