/* Text from the kernel. Not in NMI. */
#pragma once

#include "kernel/core/assert.h"
#include "kernel/core/format.h"

/* One line for the user, on the host's standard error and on the screen. */
void notice(const char *pattern, ...) PRINTF(1, 2);

/* For the screen alone: what the host works out for itself. */
void print_on_screen(const char *pattern, ...) PRINTF(1, 2);

/* Results of `selftest` and `list`, on the host's standard output and on the screen. */
void print(const char *pattern, ...) PRINTF(1, 2);
