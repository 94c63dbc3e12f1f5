/* Figures derived from counts, each only where the machine can know it. */
#pragma once

#include <jansson.h>

#include "common/note.h"

/* Adds "metrics" to a document of counts.h. `passes` is an array of array.h. */
void metrics_add(json_t *document, const struct note_count *passes, uint64_t tsc_hz);
