#include "tools/bareprof/counts/self_timed.h"

#include <math.h>

#include "tools/bareprof/counts/series.h"
#include "tools/lib/array.h"

#define LEAST_FALL 0.02

/*
 * Work that rises with a fast clock, such as that of a periodic timer, also rises when the program
 * gets slower. So only work that falls can hide a regression.
 */
static bool fell_with_fast_clock(const json_t *series)
{
	double *values = series_values(series), low = INFINITY, high = 0;

	ARRAY_FOREACH(value, values) {
		low = fmin(low, *value);
		high = fmax(high, *value);
	}
	arrfree(values);
	return json_object_get(series, "fast_clock") && high >= low &&
	       field_number(series, "fast_clock") < low * (1 - LEAST_FALL) - (high - low);
}

/* Instructions measure work best. Rare events, such as misses, are too noisy for it. */
static const json_t *steadiest(const json_t *events)
{
	return series_counting(events, GENERIC_INSTRUCTIONS)
		       ?: series_counting(events, GENERIC_CYCLES) ?: json_array_get(events, 0);
}

void self_timed_mark(json_t *document)
{
	json_t *events = json_object_get(document, "events");
	const json_t *work = steadiest(events);

	JSON_FOREACH(event, i, events) {
		if (fell_with_fast_clock(work) || json_object_get(document, "benchmarks"))
			json_object_set_new(event, "self_timed", json_true());
		JSON_FOREACH(region, j, json_object_get(event, "regions"))
			if (fell_with_fast_clock(series_named(json_object_get(work, "regions"),
							      field_text(region, "name"))))
				json_object_set_new(region, "self_timed", json_true());
	}
}
