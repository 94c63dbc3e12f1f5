/* Logs mappings of data, so that reports can say what the address of a load or store belongs to. */
#pragma once

#include "common/mapping.h"

/* Whether this run samples data addresses. */
bool profile_wants_mappings(void);

/*
 * Logs a new mapping of the current task, and fills in its pid and callers. `path` may be NULL.
 * Needs the kernel lock.
 */
void profile_map_data(const struct note_mapping *mapping, const char *path);
