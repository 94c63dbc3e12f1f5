/* Writes the plan: the boot module that tells the kernel what to run and measure. */
#pragma once

#include "tools/bareprof/pack/input.h"
#include "tools/bareprof/run/run.h"

/* Writes the run and all that is packed to an empty file, and returns its size. */
uint64_t plan_write(int file, const struct invocation *run, const struct input *input);
