/* The weight of each function in the sampled run of `stat --vary`, as a JSON object by name. */
#pragma once

#include <jansson.h>

#include "common/note.h"

struct functions;

struct functions *functions_open(void);
void functions_record(struct functions *functions, const struct pmclog_header *record);

/*
 * Adds to `weights` samples of a loop that took `nanoseconds` and has just been reported. It takes
 * only the first half of that time, because the last samples are of the reporting.
 */
void functions_take(struct functions *functions, double nanoseconds, json_t *weights);

/* Gives the document its "functions" and "sampled_event", if there were samples, and frees. */
void functions_close(struct functions *functions, json_t *document);

/* Scales the weights to add up to `total`, and drops those that are too small to matter. */
void functions_scale(json_t *weights, double total);

/* Returns an array of the few that grew most, each with "name", "before" and "after". */
json_t *functions_grown(json_t *before, json_t *after);
