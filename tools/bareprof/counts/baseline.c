/* Checks that a baseline is valid and comparable. */
#include "tools/bareprof/counts/baseline.h"

#include <errno.h>
#include <string.h>

#include "tools/bareprof/counts/counts.h"
#include "tools/bareprof/counts/series.h"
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

/* Every core counts instructions, branches and software events alike. */
static bool depends_on_core(const json_t *series)
{
	static const uint64_t alike[] = {0x00c0, 0x01c0, 0x0100, 0x00c2, 0x00c4, 0x04c4}; /* raw */
	const struct event *parsed = series_event(series);

	if (!parsed || parsed->source == EVENT_SOFTWARE)
		return false;
	if (parsed->source == EVENT_GENERIC)
		return parsed->config != GENERIC_INSTRUCTIONS && parsed->config != GENERIC_BRANCHES;
	for (size_t i = 0; i < COUNT_OF(alike); i++)
		if (alike[i] == (parsed->codes[0].cpu ? parsed->codes[0].config : parsed->config))
			return false;
	return true;
}

/* Names the first figure that another core would give differently, or returns NULL. */
static const char *first_modelled(const json_t *baseline, const json_t *results)
{
	JSON_FOREACH(event, i, json_object_get(results, "events"))
		if (depends_on_core(event))
			return field_text(event, "name");
	return json_array_size(json_object_get(baseline, "benchmarks")) ? "benchmarks" : NULL;
}

static char *core_mismatch(const json_t *baseline, const json_t *results)
{
	const char *core = is_modelled(baseline) ? "modelled" : "ideal";
	const char *figure = first_modelled(baseline, results);

	if (figure && is_modelled(baseline) != is_modelled(results))
		return format_text(
			"the baseline's %s came from the %s core, and cannot be compared "
			"with this run's; save it again, or pass --machine %s,core=%s",
			figure, core, field_text(results, "machine"), core);
	if (figure &&
	    strcmp(field_text(baseline, "core_version"), field_text(results, "core_version")) != 0)
		return format_text(
			"the baseline's %s came from another version of the core model, and "
			"cannot be compared with this run's; save it again, or compare "
			"only instructions with -e",
			figure);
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
