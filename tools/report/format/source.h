/* Reads the source files that debug information names. */
#pragma once

#include "tools/report/symbols/image.h"

/* Returns where the file is, which may be under the image's root, or NULL if it is missing. */
const char *source_find(const struct image *image, const char *path);

/*
 * Returns an array (array.h) of the lines from `first` to `last`, as far as the file has them.
 * They are interned and safe to show. It says so if the file is newer than the image.
 */
const char **source_read(const struct image *image, const char *found, size_t first, size_t last);
