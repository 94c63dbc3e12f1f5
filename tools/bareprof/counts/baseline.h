/* Saved results of `stat`, which are a document of counts.h. */
#pragma once

#include <jansson.h>

#include "common/base.h"

/* Reads a file that `stat --json` wrote. Any fault in it is fatal. */
json_t *baseline_load(const char *path);

/* NULL if `results`, so far as it is filled in, is of the same kind of machine; else a message. */
char *baseline_mismatch(const json_t *baseline, const json_t *results);
