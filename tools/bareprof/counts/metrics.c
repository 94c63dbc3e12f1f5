/* Computes ratios of counts, such as instructions per cycle. */
#include "tools/bareprof/counts/metrics.h"

#include <math.h>

#include "tools/bareprof/counts/series.h"
#include "tools/bareprof/counts/statistics.h"
#include "tools/bareprof/events/events.h"
#include "tools/lib/array.h"

static const struct ratio {
	const char *name, *unit;
	enum generic_event part, whole;
} ratios[] = {
	{"instructions per cycle", "", GENERIC_INSTRUCTIONS, GENERIC_CYCLES},
	{"branches missed", "%", GENERIC_BRANCH_MISSES, GENERIC_BRANCHES},
	{"cache references missed", "%", GENERIC_CACHE_MISSES, GENERIC_CACHE_REFERENCES},
	{"retiring", "%", GENERIC_RETIRING, GENERIC_SLOTS},
	{"bad speculation", "%", GENERIC_BAD_SPECULATION, GENERIC_SLOTS},
	{"front-end bound", "%", GENERIC_FRONT_END_BOUND, GENERIC_SLOTS},
	{"back-end bound", "%", GENERIC_BACK_END_BOUND, GENERIC_SLOTS},
};

/* Two events make a ratio only if they count in the same rings. */
static const struct rings {
	uint32_t flags;
	const char *suffix;
} rings[] = {
	{EVENT_USER | EVENT_KERNEL, ""},
	{EVENT_USER, " (user)"},
	{EVENT_KERNEL, " (kernel)"},
};

static void add(json_t *metrics, const char *name, const char *suffix, double value,
		const char *unit)
{
	json_array_append_new(metrics, json_pack("{s:s+, s:f, s:s}", "name", name, suffix, "value",
						 value, "unit", unit));
}

/* The series of a generic event under any of its spellings, or NULL. */
static json_t *find_generic(const json_t *document, enum generic_event generic, uint32_t flags)
{
	static struct event parsed[PLAN_MAX_EVENTS];
	struct events_error error;

	JSON_FOREACH(series, i, json_object_get(document, "events")) {
		size_t count = 0;

		if (events_parse(field_text(series, "name"), parsed, &count, &error) &&
		    parsed->source == EVENT_GENERIC && parsed->config == generic &&
		    (parsed->flags & (EVENT_USER | EVENT_KERNEL)) == flags)
			return series;
	}
	return NULL;
}

/* NAN if the event was not counted. */
static double median_count(const json_t *document, enum generic_event generic, uint32_t flags)
{
	const json_t *series = find_generic(document, generic, flags);

	return series ? field_number(series, "median") : NAN;
}

/* The top-down shares add up to the slots, so the last of them needs no counter. */
static double count_of(const json_t *document, enum generic_event generic, uint32_t flags)
{
	double count = median_count(document, generic, flags);

	if (!isnan(count) || generic != GENERIC_BACK_END_BOUND)
		return count;
	count = median_count(document, GENERIC_SLOTS, flags);
	for (enum generic_event share = GENERIC_RETIRING; share < generic; share++)
		count -= median_count(document, share, flags);
	return count < 0 ? 0 : count;
}

static void add_ratios(json_t *metrics, const json_t *document, const struct rings *in)
{
	for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
		double part = count_of(document, ratio->part, in->flags);
		double whole = count_of(document, ratio->whole, in->flags);

		if (!isnan(part) && whole > 0)
			add(metrics, ratio->name, in->suffix,
			    (*ratio->unit ? 100 : 1) * part / whole, ratio->unit);
	}
}

static void add_timing(json_t *metrics, const struct note_count *passes, double tsc_hz,
		       bool is_real)
{
	double *seconds = NULL, actual = 0, reference = 0, smis = 0;
	bool smis_known = true;

	ARRAY_FOREACH(pass, passes) {
		arrput(seconds, (double)pass->ticks / tsc_hz);
		actual += (double)pass->actual_cycles;
		reference += (double)pass->reference_cycles;
		smis += (double)pass->smis;
		smis_known &= pass->smis != UINT64_MAX;
	}
	add(metrics, "elapsed", "", 1000 * median_of(seconds), "ms");
	if (is_real && reference > 0) /* MPERF ticks at the TSC's rate */
		add(metrics, "effective clock", "", tsc_hz * actual / reference / 1e9, "GHz");
	if (is_real && smis_known)
		add(metrics, "SMIs in all runs", "", smis, "");
	arrfree(seconds);
}

void metrics_add(json_t *document, const struct note_count *passes, uint64_t tsc_hz)
{
	json_t *metrics = json_array();

	json_object_set_new(document, "metrics", metrics);
	if (is_emulated(document) && !is_modelled(document))
		return; /* its times and cycles are only instructions under another name */
	for (size_t i = 0; i < COUNT_OF(rings); i++)
		add_ratios(metrics, document, &rings[i]);
	if (tsc_hz && passes)
		add_timing(metrics, passes, (double)tsc_hz, !is_emulated(document));
}
