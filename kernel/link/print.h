/* Formatted text from the kernel to the user. Not safe in NMI. */
#pragma once

#include "kernel/core/assert.h"
#include "kernel/core/format.h"

/* Shows one line on the host's standard error and on the screen. */
void notice(const char *pattern, ...) PRINTF(1, 2);

/* Shows text on the screen alone. It is for what the host can work out from the stream. */
void print_on_screen(const char *pattern, ...) PRINTF(1, 2);

/* Shows results of `selftest` and `list` on the host's standard output and on the screen. */
void print(const char *pattern, ...) PRINTF(1, 2);
