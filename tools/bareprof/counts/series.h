/* Reads the parts of a document of counts.h. A series is an event, or one of its parts. */
#pragma once

#include <jansson.h>

#include "common/base.h"

/* Like json_array_foreach, but it declares `item` and `index`. */
#define JSON_FOREACH(item, index, array)                           \
	for (json_t * (item) = json_null(); (item); (item) = NULL) \
		for (size_t(index) = 0; ((item) = json_array_get(array, index)); (index)++)

/* A text field; "" if it is absent. */
const char *field_text(const json_t *object, const char *key);
double field_number(const json_t *object, const char *key);

/* The element of an array with this "name", or NULL. */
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
