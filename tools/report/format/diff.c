/* Compares two profiles, as a table, a flame graph or a page. */
#include "tools/report/format/diff.h"

#include <math.h>
#include <string.h>

#include "tools/lib/grouped.h"
#include "tools/report/format/html.h"
#include "tools/report/format/pairing.h"
#include "tools/report/format/summary.h"
#include "tools/report/format/svg.h"

static void print_pair(FILE *out, const struct pairing *pairing, const struct pair *pair)
{
	uint64_t now = pair->change.tally[SIDE_NEW].weight,
		 before = pair->change.tally[SIDE_OLD].weight;
	bool colored = pair_is_real(pairing, pair) && wants_color(out);
	const char *color = now > before ? "\033[31m" : "\033[32m";

	fprintf(out, "%s%15s %15s %9s %+8.2f%%  %-7s  %s%s\n", colored ? color : "",
		grouped(before).text, grouped(now).text, change_text(pair->change.tally),
		pair_share(pairing, pair), pair_verdict(pairing, pair), pair->name,
		colored ? "\033[m" : "");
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

/* Says what changed in all and where, or what to do if no function stands out from the noise. */
static const char *describe_result(const struct comparison *comparison,
				   const struct pairing *pairing)
{
	const char *event =
		comparison->profiles[SIDE_NEW]->events[comparison->events[SIDE_NEW]].name;
	const char *whole = intern_format(
		"%s: %s in all%s.", event, change_text(pairing->all.change.tally),
		pair_is_real(pairing, &pairing->all) ? "" : ", which is within the noise");

	ARRAY_FOREACH(pair, pairing->pairs)
		if (pair_is_real(pairing, pair))
			return intern_format("%s The main change is in %s (%s).", whole, pair->name,
					     change_text(pair->change.tally));
	return intern_format("%s No function changed by more than the noise.\n"
			     "To see smaller changes, record both again with more samples: a "
			     "shorter period (record -c) or a longer run.\n"
			     "To compare the totals exactly, use bareprof stat --baseline.",
			     whole);
}

/* Prints the real changes, then any noise above the limit, then the rest of the noise as one row.
 */
static void print_pairs(FILE *out, const struct pairing *pairing, double percent_limit)
{
	struct pair rest = {0};
	size_t folded = 0;

	ARRAY_FOREACH(pair, pairing->pairs)
		if (pair_is_real(pairing, pair))
			print_pair(out, pairing, pair);
	ARRAY_FOREACH(pair, pairing->pairs) {
		if (!pair_has_samples(pair) || pair_is_real(pairing, pair))
			continue;
		if (fabs(pair_share(pairing, pair)) >= percent_limit) {
			print_pair(out, pairing, pair);
			continue;
		}
		folded++;
		for (int side = 0; side < SIDES; side++)
			tally_add(&rest.change.tally[side], pair->change.tally[side]);
	}
	if (!folded)
		return;
	fprintf(out, "%s function%s within the noise", grouped(folded).text,
		folded > 1 ? "s are" : " is");
	if (!pairing->by_total) /* totals overlap, so their sum would mean nothing */
		fprintf(out, ", %+.2f%% of all together", pair_share(pairing, &rest));
	fputs("; --percent-limit 0 shows all\n", out);
}

void print_diff_table(FILE *out, const struct comparison *comparison)
{
	struct pairing pairing = pair_functions(comparison, comparison->by_total);

	pairing_sort(&pairing);
	fprintf(out, "%s\n\n%15s %15s %9s %9s  %-7s  Function (%s)\n",
		describe_result(comparison, &pairing), "Old", "New", "Change", "Of all", "Verdict",
		comparison->by_total ? "total" : "self");
	print_pair(out, &pairing, &pairing.all);
	print_pairs(out, &pairing, comparison->percent_limit);
	fputc('\n', out);
	summary_print(out, "", describe_sides(comparison));
	pairing_free(&pairing);
}

/*
 * Colours a frame by the change in its function's total. Comparing chains would mislead, because
 * one newly inlined caller changes every chain below it.
 */
static struct frame_style paint_by_change(void *context, const struct call_node *node)
{
	struct pairing *pairing = context;
	const struct pair *pair = pair_of(pairing, node->function);
	double now = (double)pair->change.tally[SIDE_NEW].weight,
	       before = (double)pair->change.tally[SIDE_OLD].weight;
	unsigned pale = 215 - (unsigned)(130 * fabs(now - before) / fmax(now, before));
	uint32_t color = now > before ? rgb(255, pale, pale) : rgb(pale, pale + 20, 255);

	return (struct frame_style){pair_is_real(pairing, pair) ? color : rgb(225, 225, 225),
				    change_text(pair->change.tally)};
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

static json_t *pair_json(const struct pairing *pairing, const struct pair *pair)
{
	return json_pack("{ss sf sf ss sf ss}", "name", pair->name, "old",
			 (double)pair->change.tally[SIDE_OLD].weight, "new",
			 (double)pair->change.tally[SIDE_NEW].weight, "change",
			 change_text(pair->change.tally), "share", pair_share(pairing, pair),
			 "verdict", pair_verdict(pairing, pair));
}

static json_t *pairs_json(struct pairing *pairing)
{
	json_t *list = json_pack("[o]", pair_json(pairing, &pairing->all));

	pairing_sort(pairing);
	ARRAY_FOREACH(pair, pairing->pairs)
		if (pair_has_samples(pair))
			json_array_append_new(list, pair_json(pairing, pair));
	return list;
}

static json_t *side_json(const struct comparison *comparison, const struct pairing *pairing,
			 enum side side)
{
	struct report report = {.profile = comparison->profiles[side],
				.event = comparison->events[side]};
	const char **names = NULL;

	ARRAY_FOREACH(name, pairing->functions[side])
		arrput(names, name->shown);
	json_t *object = page_profile_json(&report, names);
	json_object_set_new(object, "path", json_string(intern_safe(comparison->paths[side])));
	arrfree(names);
	return object;
}

void print_diff_html(FILE *out, const struct comparison *comparison)
{
	struct pairing listed = pair_functions(comparison, comparison->by_total);
	struct pairing totals = pair_functions(comparison, true);
	json_t *data = json_pack(
		"{s[oo] so so ss}", "profiles", side_json(comparison, &listed, SIDE_NEW),
		side_json(comparison, &listed, SIDE_OLD), "changes", pairs_json(&listed), "totals",
		pairs_json(&totals), "compared", comparison->by_total ? "total" : "self");

	json_object_set_new(data, "result", json_string(describe_result(comparison, &listed)));
	print_page(out, data);
	pairing_free(&listed);
	pairing_free(&totals);
}
