/* Reads the parts of a document of counts.h. A series is an event, or one of its parts. */
#pragma once

#include <jansson.h>

#include "common/event.h"

/* Like json_array_foreach, but it declares `item` and `index`. */
#define JSON_FOREACH(item, index, array)                           \
	for (json_t * (item) = json_null(); (item); (item) = NULL) \
		for (size_t(index) = 0; ((item) = json_array_get(array, index)); (index)++)

/* A text field; "" if it is absent. */
const char *field_text(const json_t *object, const char *key);
double field_number(const json_t *object, const char *key);

/* The member `key`, which `make` creates if it is not there yet. */
json_t *field_made(json_t *object, const char *key, json_t *(*make)(void));

/* The element of an array with this "name", if need be in another case; or NULL. */
json_t *series_named(const json_t *array, const char *name);

/*
 * The "runs" of a series, each divided by its "iterations" where it has them, as an array of
 * array.h for the caller to free. NULL if there is no run, or one is not a count.
 */
double *series_values(const json_t *series);

/* Adds "median", "spread_percent" and, with iterations, "per_iteration". */
void series_summarize(json_t *series);

bool is_emulated(const json_t *document);

/* Whether the document's times, cycles and misses come from the emulated PMU's core model. */
bool is_modelled(const json_t *document);

/* The event that a series is named after, or NULL. It is valid until the next call. */
const struct event *series_event(const json_t *series);

/* The first of the series that counts this generic event, in any rings; or NULL. */
json_t *series_counting(const json_t *events, uint64_t generic);

/* The name of the region or benchmark in a row of "comparison"; NULL for a total. */
const char *row_part(const json_t *row);

struct figure {
	char text[48];
};

/* With commas between thousands, and two decimals if it is not whole, or more if it is small. */
struct figure figure_of(double value);
