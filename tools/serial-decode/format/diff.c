#include "tools/serial-decode/format/diff.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/serial-decode/format/format.h"
#include "tools/serial-decode/format/summary.h"
#include "tools/serial-decode/format/svg.h"
#include "tools/serial-decode/profile/rows.h"

struct pair {
	const char *name;
	struct tally tally[SIDES];
	const struct path *counted; /* the last one added */
};

struct pairing {
	struct pair *pairs;
	struct intern names;
	struct pair all;
	bool by_total;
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

static int by_distance(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return compare_u64(distance(b), distance(a)) ?: strcmp(a->name, b->name);
}

static struct pairing pair_functions(const struct comparison *comparison, bool by_total)
{
	struct pairing pairing = {.all.name = "[all]", .by_total = by_total};

	add_side(&pairing, comparison, SIDE_OLD);
	add_side(&pairing, comparison, SIDE_NEW);
	return pairing;
}

static void pairing_free(struct pairing *pairing)
{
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

/* Of the new side, only what differs. */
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
	ARRAY_SORT(pairing.pairs, by_distance);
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

/* By the function's total, not the chain's: one caller that is now inlined changes every chain. */
static struct frame_style paint_by_change(void *context, const struct call_node *node)
{
	struct pairing *pairing = context;
	uint32_t index = node->function ? find_pair(pairing, source_name(node->name)) : NO_INDEX;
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
