/* Turns the values of --range into what the kernel is to trace. */
#pragma once

#include "common/cover.h"
#include "tools/bareprof/run/run.h"

/*
 * `texts` is an array (array.h); none means the executable. A value that names nothing is a usage
 * error. The caller frees the result, of `*size` bytes.
 */
struct cover_targets *cover_targets_from(const struct invocation *run, const char **texts,
					 size_t *size);
