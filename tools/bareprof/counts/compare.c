/* Pairs each figure with the baseline's, chooses those that can be judged, and judges them. */
#include "tools/bareprof/counts/compare.h"

#include <math.h>
#include <string.h>

#include "tools/bareprof/counts/functions.h"
#include "tools/bareprof/counts/series.h"
#include "tools/bareprof/counts/statistics.h"
#include "tools/lib/array.h"

#define FALSE_ALARMS 0.05 /* shared by all the rows that are judged */

/* Either series may be NULL. A row that has a verdict at this stage is not judged. */
struct pair {
	json_t *row;
	const json_t *then, *now;
};

struct comparison {
	const json_t *baseline, *results;
	struct gate gate;
	struct pair *pairs;
	struct verdicts verdicts;
};

static bool is_self_timed(const json_t *series)
{
	return json_is_true(json_object_get(series, "self_timed"));
}

static void add_pair(struct comparison *comparison, struct pair pair, const char *excuse)
{
	double *before = series_values(pair.then);
	const char *verdict = !pair.now ? "gone" : !before ? "new" : excuse;

	arrfree(before);
	if (!verdict && (is_self_timed(pair.then) || is_self_timed(pair.now)))
		verdict = "self-timed";
	if (verdict)
		json_object_set_new(pair.row, "verdict", json_string(verdict));
	comparison->verdicts.judged += !verdict;
	arrput(comparison->pairs, pair);
}

/* Pairs the members of two arrays by name. `label` is the field of a row that gets the name. */
static void add_parts(struct comparison *comparison, struct pair lists, const char *label,
		      const char *excuse)
{
	const json_t *sides[] = {lists.now, lists.then};

	for (size_t side = 0; side < COUNT_OF(sides); side++) {
		JSON_FOREACH(part, i, sides[side]) {
			const char *name = field_text(part, "name");
			struct pair pair = {NULL, series_named(lists.then, name),
					    series_named(lists.now, name)};

			if (side && pair.now)
				continue;
			pair.row = json_copy(lists.row);
			json_object_set_new(pair.row, label, json_string(name));
			add_pair(comparison, pair, excuse);
		}
	}
	json_decref(lists.row);
}

static json_t *first_iterations(const json_t *region)
{
	return json_array_get(json_object_get(region, "iterations"), 0);
}

static bool does_same_work(const json_t *then, const json_t *now)
{
	JSON_FOREACH(region, i, json_object_get(now, "regions")) {
		json_t *old =
			series_named(json_object_get(then, "regions"), field_text(region, "name"));

		if (old && !json_equal(first_iterations(old), first_iterations(region)))
			return false;
	}
	return true;
}

/* Cycles include the cost of every other event. Software events depend on scheduling. */
static int rank_of(const json_t *series)
{
	const struct event *event = series_event(series);

	if (!event || event->source == EVENT_SOFTWARE)
		return 0;
	return event->source == EVENT_GENERIC && event->config == GENERIC_CYCLES ? 2 : 1;
}

static void add_events(struct comparison *comparison)
{
	json_t *events = json_object_get(comparison->results, "events");
	int best = 0;

	JSON_FOREACH(now, i, events)
		if (isfinite(comparison->gate.limit) && !comparison->gate.all_events &&
		    rank_of(now) > best)
			best = rank_of(now);
	JSON_FOREACH(now, i, events) {
		const char *name = field_text(now, "name");
		const char *excuse = rank_of(now) < best ? "not judged" : NULL;
		json_t *then = series_named(json_object_get(comparison->baseline, "events"), name);

		add_pair(comparison, (struct pair){json_pack("{s:s}", "event", name), then, now},
			 excuse
				 ?: does_same_work(then, now) ? NULL
							      : "other iterations");
		add_parts(comparison,
			  (struct pair){json_pack("{s:s}", "event", name),
					json_object_get(then, "regions"),
					json_object_get(now, "regions")},
			  "region", excuse);
	}
}

/* Emulated runs that were not varied only repeat the first, and are no evidence about noise. */
static double *independent_values(const json_t *document, const json_t *series)
{
	double *values = series_values(series);

	if (values && *field_text(document, "clock") && !json_object_get(document, "varied"))
		arrsetlen(values, 1);
	return values;
}

/* In percent of the baseline; null where that is 0 or the figure is not known. */
static json_t *percent(double amount, double base)
{
	double value = amount == 0 ? 0 : 100 * amount / base;

	return isfinite(value) ? json_real(value) : json_null();
}

static const char *judge(struct comparison *comparison, struct difference difference)
{
	double margin = isnan(difference.margin) ? 0 : difference.margin;
	double excess = difference.after - difference.before -
			difference.before * comparison->gate.limit / 100;

	comparison->verdicts.failed += excess > margin;
	comparison->verdicts.unsure += excess <= margin && excess > -margin;
	return excess > margin ? "fail" : excess > -margin ? "unsure" : "pass";
}

/* Only the first varied run is like a plain one, whose caches start cold. The rest give the noise.
 */
static struct difference difference_from_plain(const double *before, const double *after,
					       double chance)
{
	double *rest = NULL;

	for (size_t i = 1; i < arrlenu(after); i++)
		arrput(rest, after[i]);
	struct difference difference = difference_of(before, rest, chance);

	arrfree(rest);
	difference.after = after[0];
	return difference;
}

/* Varied runs of one seed and one number have the same conditions, so they are compared in pairs.
 */
static struct difference difference_in(const struct comparison *comparison, const double *before,
				       const double *after)
{
	const json_t *then = comparison->baseline, *now = comparison->results;
	double chance = FALSE_ALARMS / fmax(comparison->verdicts.judged, 1);

	if (!*field_text(now, "clock") || arrlenu(after) < 2)
		return difference_of(before, after, chance);
	if (!json_object_get(then, "varied"))
		return difference_from_plain(before, after, chance);
	if (arrlenu(before) == arrlenu(after) &&
	    !strcmp(field_text(then, "seed"), field_text(now, "seed")))
		return difference_of_pairs(before, after, chance);
	return difference_of(before, after, chance);
}

static void fill_row(struct comparison *comparison, json_t *row, struct difference difference)
{
	json_object_update_new(
		row, json_pack("{s:f, s:f, s:o, s:o}", "before", difference.before, "after",
			       difference.after, "change_percent",
			       percent(difference.after - difference.before, difference.before),
			       "margin_percent", percent(difference.margin, difference.before)));
	if (isfinite(comparison->gate.limit) && !json_object_get(row, "verdict"))
		json_object_set_new(row, "verdict", json_string(judge(comparison, difference)));
}

static void measure(struct comparison *comparison, const struct pair *pair)
{
	double *before = independent_values(comparison->baseline, pair->then);
	double *after = independent_values(comparison->results, pair->now);
	double rounding =
		field_number(pair->then, "resolution") + field_number(pair->now, "resolution");

	if (before && after) {
		struct difference difference = difference_in(comparison, before, after);

		difference.margin += rounding / 2;
		fill_row(comparison, pair->row, difference);
	}
	arrfree(before);
	arrfree(after);
}

static void add_grown(json_t *to, const json_t *then, const json_t *now)
{
	json_t *grown = functions_grown(json_object_get(then, "functions"),
					json_object_get(now, "functions"));

	if (json_array_size(grown))
		json_object_set(to, "grown", grown);
	json_decref(grown);
}

/* The whole program's functions can be compared only if both sides did the same work. */
static void explain_failure(const struct comparison *comparison, const struct pair *pair,
			    json_t *results)
{
	const json_t *then = comparison->pairs->then, *now = comparison->pairs->now;

	if (json_object_get(pair->row, "benchmark"))
		add_grown(pair->row, pair->then, pair->now);
	else if (!is_self_timed(then) && !is_self_timed(now) && does_same_work(then, now))
		add_grown(results, comparison->baseline, results);
}

struct verdicts compare_results(const json_t *baseline, json_t *results, struct gate gate)
{
	struct comparison comparison = {baseline, results, .gate = gate};
	json_t *rows = json_array();

	add_events(&comparison);
	add_parts(&comparison,
		  (struct pair){json_pack("{s:s}", "event", "nanoseconds"),
				json_object_get(baseline, "benchmarks"),
				json_object_get(results, "benchmarks")},
		  "benchmark", NULL);
	ARRAY_FOREACH(pair, comparison.pairs) {
		measure(&comparison, pair);
		if (!strcmp(field_text(pair->row, "verdict"), "fail"))
			explain_failure(&comparison, pair, results);
		json_array_append_new(rows, pair->row);
	}
	arrfree(comparison.pairs);
	json_object_set(results, "baseline_command", json_object_get(baseline, "command"));
	json_object_set_new(results, "comparison", rows);
	return comparison.verdicts;
}
