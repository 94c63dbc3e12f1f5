/* The parts of the JSON report that the HTML page holds too. */
#pragma once

#include <jansson.h>

#include "tools/report/format/format.h"

/* Returns the report without its events. */
json_t *run_json(const struct report *report);

/* Returns the lines as [key, value] pairs, and frees the array. */
json_t *summary_json(struct fact *lines);

/* Prints the value and releases it. '<' is escaped, so the text is safe in a <script> element. */
void print_json(FILE *out, json_t *value);
