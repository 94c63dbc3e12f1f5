/* Text from the kernel. Not in NMI, except for panic. */
#pragma once

#include <stdarg.h>

#include "common/base.h"

/* Like snprintf, without floating point. Returns the length of what was stored. */
size_t format(char *buffer, size_t size, const char *pattern, ...) PRINTF(3, 4);
size_t format_list(char *buffer, size_t size, const char *pattern, va_list arguments) PRINTF(3, 0);

/* One line for the user, on the host's standard error and on the screen. */
void notice(const char *pattern, ...) PRINTF(1, 2);

/* For the screen alone: what the host works out for itself. */
void print_on_screen(const char *pattern, ...) PRINTF(1, 2);

/* Results of `selftest` and `list`, on the host's standard output and on the screen. */
void print(const char *pattern, ...) PRINTF(1, 2);

/* Sends the message, a backtrace and the samples taken so far, and ends the run. */
_Noreturn void panic(const char *pattern, ...) PRINTF(1, 2);

#define ASSERT(condition) \
	(likely(condition) ? (void)0 : panic("%s:%d: %s", __FILE__, __LINE__, #condition))
