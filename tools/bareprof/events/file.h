/* Files of events in the JSON format that Intel's perfmon and Linux's perf share. */
#pragma once

#include <jansson.h>

#include "tools/bareprof/events/parts.h"

/* Returns the file's array of events, or NULL. A file is parsed once, and the array is never freed.
 */
json_t *file_entries(const char *path, struct events_error *error);

/* Returns a member of an event, or "". */
const char *file_text(const json_t *entry, const char *key);

/* Fills in all of `code` but the CPUs that it is for. */
bool file_encode(const json_t *entry, struct event_code *code, struct events_error *error);
