/* Reads and summarizes the counts that one event has in repeated runs. */
#include "tools/bareprof/counts/series.h"

#include <math.h>
#include <string.h>

#include "tools/bareprof/counts/statistics.h"
#include "tools/bareprof/events/events.h"
#include "tools/lib/array.h"

const char *field_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

double field_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

json_t *series_named(const json_t *array, const char *name)
{
	JSON_FOREACH(series, i, array)
		if (strcmp(field_text(series, "name"), name) == 0)
			return series;
	JSON_FOREACH(series, i, array)
		if (strcasecmp(field_text(series, "name"), name) == 0)
			return series;
	return NULL;
}

static double *quotients(const json_t *runs, const json_t *divisors)
{
	double *values = NULL;

	JSON_FOREACH(run, i, runs) {
		if (!json_is_number(run) || json_number_value(run) < 0) {
			arrfree(values);
			return NULL;
		}
		arrput(values, json_number_value(run) /
				       fmax(json_number_value(json_array_get(divisors, i)), 1));
	}
	return values;
}

double *series_values(const json_t *series)
{
	return quotients(json_object_get(series, "runs"), json_object_get(series, "iterations"));
}

void series_summarize(json_t *series)
{
	double *totals = quotients(json_object_get(series, "runs"), NULL);
	double *values = series_values(series);
	double median = totals ? median_of(totals) : 0;

	json_object_set_new(series, "median",
			    median == floor(median) && median < 0x1p63
				    ? json_integer((json_int_t)median)
				    : json_real(median));
	json_object_set_new(series, "spread_percent", json_real(values ? spread_of(values) : 0));
	if (values && json_object_get(series, "iterations"))
		json_object_set_new(series, "per_iteration", json_real(median_of(values)));
	arrfree(totals);
	arrfree(values);
}

bool is_emulated(const json_t *document)
{
	const char *machine = field_text(document, "machine");

	return !strncmp(machine, "vpmu", strlen("vpmu")) || !strncmp(machine, "tcg", strlen("tcg"));
}

bool is_modelled(const json_t *document)
{
	return strcmp(field_text(document, "clock"), "cycles") == 0;
}

struct figure figure_of(double value)
{
	struct figure figure = {0};
	char plain[32];
	char *end = figure.text;

	if (fabs(value) < 0.1)
		snprintf(plain, sizeof(plain), "%.3g", value);
	else
		snprintf(plain, sizeof(plain), "%.*f", value == floor(value) ? 0 : 2, value);
	size_t digits = strspn(plain, "0123456789");
	for (size_t i = 0; plain[i]; i++) {
		if (i && i < digits && (digits - i) % 3 == 0)
			*end++ = ',';
		*end++ = plain[i];
	}
	return figure;
}

json_t *field_made(json_t *object, const char *key, json_t *(*make)(void))
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, make());
	return json_object_get(object, key);
}

const struct event *series_event(const json_t *series)
{
	static struct event parsed[PLAN_MAX_EVENTS];
	struct events_error error;
	size_t count = 0;

	return events_parse(field_text(series, "name"), parsed, &count, &error) ? parsed : NULL;
}

json_t *series_counting(const json_t *events, uint64_t generic)
{
	JSON_FOREACH(series, i, events) {
		const struct event *event = series_event(series);

		if (event && event->source == EVENT_GENERIC && event->config == generic)
			return series;
	}
	return NULL;
}

const char *row_part(const json_t *row)
{
	return json_string_value(json_object_get(row, "region")
					 ?: json_object_get(row, "benchmark"));
}
