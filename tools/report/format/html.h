/* The HTML page and the data in it. */
#pragma once

#include "tools/report/format/json.h"

/*
 * Returns one profile as page/data.js reads it. `names` is an array (array.h) with an interned name
 * for each function, and functions of one name count as one. NULL stands for their own names.
 */
json_t *page_profile_json(const struct report *report, const char *const *names);

/* Prints the page around `data`, which is released. */
void print_page(FILE *out, json_t *data);
