/* What the files behind events.h share. */
#pragma once

#include "tools/bareprof/events.h"

/* Always returns false. */
bool events_fail(struct events_error *error, const char *pattern, ...) PRINTF(2, 3);

/* Fills in `source` and `config` for a name that means the same on every CPU. */
bool events_find_portable(const char *name, struct event *event);
