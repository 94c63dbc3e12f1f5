/* Finds a program's loader and libraries as the loader will, without running anything. */
#pragma once

#include "common/base.h"

/*
 * Packs all that the ELF file at `path` loads at its start. Returns their host paths as an array of
 * array.h, for the caller to free. With `required`, a missing one is fatal.
 */
const char **libraries_pack(const char *path, bool required);
