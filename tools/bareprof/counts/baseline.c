/* Checks that a baseline is valid and comparable, and computes the change in each figure. */
#include "tools/bareprof/counts/baseline.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "tools/bareprof/counts/counts.h"
#include "tools/bareprof/counts/series.h"
#include "tools/bareprof/counts/statistics.h"
#include "tools/bareprof/events/events.h"
#include "tools/lib/array.h"
#include "tools/lib/claims.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static json_t *read_json(const char *path)
{
	FILE *file = fopen(path, "re");
	json_error_t error;
	int next;

	if (!file)
		fatal("cannot read the baseline %s: %s", path, strerror(errno));
	claim_input(path);
	for (const char *mark = BYTE_ORDER_MARK; (next = getc(file)) == (uint8_t)*mark && *mark;)
		mark++;
	ungetc(next, file);
	json_t *document = json_loadf(file, 0, &error);
	fclose(file);
	if (!document)
		fatal("the baseline %s is not JSON (line %d: %s); save one with stat --json -o "
		      "FILE",
		      path, error.line, error.text);
	return document;
}

json_t *baseline_load(const char *path)
{
	json_t *baseline = read_json(path), *events = json_object_get(baseline, "events");

	if (field_number(baseline, "version") > COUNTS_VERSION)
		fatal("the baseline %s is from a later version of bareprof", path);
	if (!json_array_size(events) || !*field_text(baseline, "machine"))
		fatal("the baseline %s holds no results; save one with stat --json -o FILE", path);
	JSON_FOREACH(event, i, events) {
		double *values = series_values(event);

		if (!values)
			fatal("in the baseline %s, the runs of '%s' are not counts", path,
			      field_text(event, "name"));
		arrfree(values);
	}
	return baseline;
}

/* The first release did not record the features, so its baselines and captures have none. */
static bool features_differ(const json_t *baseline, const json_t *results)
{
	const char *then = field_text(baseline, "features"), *now = field_text(results, "features");

	return *then && *now && strcmp(then, now) != 0;
}

/* Of the events that the ideal core counts, those that the core model counts differently. */
static bool measures_time(const char *name)
{
	static const uint64_t clocks[] = {0x003c, 0x013c, 0x0076, 0x0200, 0x0300};
	static struct event parsed[PLAN_MAX_EVENTS];
	struct events_error error;
	size_t count = 0;

	if (!events_parse(name, parsed, &count, &error) || parsed->source == EVENT_SOFTWARE)
		return false;
	if (parsed->source == EVENT_GENERIC)
		return parsed->config != GENERIC_INSTRUCTIONS && parsed->config != GENERIC_BRANCHES;
	for (size_t i = 0; i < COUNT_OF(clocks); i++)
		if (clocks[i] == (parsed->codes[0].cpu ? parsed->codes[0].config : parsed->config))
			return true;
	return parsed->source != EVENT_RAW;
}

static char *core_mismatch(const json_t *baseline, const json_t *results)
{
	const char *core = is_modelled(baseline) ? "modelled" : "ideal";

	JSON_FOREACH(event, i, json_object_get(results, "events"))
		if (is_modelled(baseline) != is_modelled(results) &&
		    measures_time(field_text(event, "name")))
			return format_text("the baseline's %s came from the %s core, and cannot be "
					   "compared with this run's; save it again, or pass "
					   "--machine %s,core=%s",
					   field_text(event, "name"), core,
					   field_text(results, "machine"), core);
	return NULL;
}

char *baseline_mismatch(const json_t *baseline, const json_t *results)
{
	static const char *const keys[] = {"machine", "cpu", "core", "cpus"};

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const char *then = field_text(baseline, keys[i]),
			   *now = field_text(results, keys[i]);

		/* An emulated CPU's name holds QEMU's version, which changes no count. */
		if (*now && strcmp(then, now) != 0 &&
		    !(is_emulated(results) && !strcmp(keys[i], "cpu")))
			return format_text(
				"the baseline is from another kind of machine: its %s is "
				"'%s', and this run's is '%s'",
				keys[i], then, now);
	}
	if (features_differ(baseline, results))
		return format_text(
			"the baseline's CPU had other features, by which libraries choose "
			"their code: '%s', and this run's has '%s'; save it again here",
			field_text(baseline, "features"), field_text(results, "features"));
	JSON_FOREACH(event, i, json_object_get(results, "events"))
		if (!series_named(json_object_get(baseline, "events"), field_text(event, "name")))
			return format_text(
				"the baseline has no counts of %s; save it again with the "
				"same -e",
				field_text(event, "name"));
	return core_mismatch(baseline, results);
}

static const char *verdict_of(struct difference difference, double limit)
{
	double margin = isnan(difference.margin) ? 0 : difference.margin;
	double excess = difference.after - difference.before - difference.before * limit / 100;

	if (isinf(limit))
		return NULL;
	return excess > margin ? "fail" : excess > -margin ? "unsure" : "pass";
}

/* In percent of the baseline; null where that is 0 or the figure is not known. */
static json_t *percent(double amount, double base)
{
	double value = amount == 0 ? 0 : 100 * amount / base;

	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *compare_series(const json_t *then, const json_t *now, double limit)
{
	double *before = series_values(then), *after = series_values(now);
	json_t *row = NULL;

	if (before && after) {
		struct difference difference = difference_of(before, after);
		double change = difference.after - difference.before;

		row = json_pack("{s:f, s:f, s:o, s:o, s:s*}", "before", difference.before, "after",
				difference.after, "change_percent",
				percent(change, difference.before), "margin_percent",
				percent(difference.margin, difference.before), "verdict",
				verdict_of(difference, limit));
	}
	arrfree(before);
	arrfree(after);
	return row ?: json_pack("{s:s}", "verdict", "new");
}

static void add_row(json_t *rows, const json_t *event, const json_t *region, json_t *figures)
{
	json_t *row = json_pack("{s:s, s:O*}", "event", field_text(event, "name"), "region",
				json_object_get(region, "name"));

	json_object_update_new(row, figures);
	json_array_append_new(rows, row);
}

static json_t *first_iterations(const json_t *region)
{
	return json_array_get(json_object_get(region, "iterations"), 0);
}

/* A program that times itself does as much as fits, so its total says nothing of its speed. */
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

static void compare_event(json_t *rows, const json_t *then, const json_t *now, double limit)
{
	json_t *old_regions = json_object_get(then, "regions");
	json_t *regions = json_object_get(now, "regions");
	json_t *total = compare_series(then, now, limit);

	if (!does_same_work(then, now))
		json_object_set_new(total, "verdict", json_string("other iterations"));
	add_row(rows, now, NULL, total);
	JSON_FOREACH(region, i, regions)
		add_row(rows, now, region,
			compare_series(series_named(old_regions, field_text(region, "name")),
				       region, limit));
	JSON_FOREACH(region, i, old_regions)
		if (!series_named(regions, field_text(region, "name")))
			add_row(rows, now, region, json_pack("{s:s}", "verdict", "gone"));
}

unsigned baseline_compare(const json_t *baseline, json_t *results, double limit)
{
	json_t *rows = json_array();
	unsigned failures = 0;

	JSON_FOREACH(item, i, json_object_get(results, "events"))
		compare_event(
			rows,
			series_named(json_object_get(baseline, "events"), field_text(item, "name")),
			item, limit);
	JSON_FOREACH(item, i, rows)
		failures += strcmp(field_text(item, "verdict"), "fail") == 0;
	json_object_set(results, "baseline_command", json_object_get(baseline, "command"));
	json_object_set_new(results, "comparison", rows);
	return failures;
}
