/* Formatting text into a buffer. Safe in NMI. */
#pragma once

#include <stdarg.h>

#include "common/base.h"

/* Like snprintf, without floating point. Returns the length of what was stored. */
size_t format(char *buffer, size_t size, const char *pattern, ...) PRINTF(3, 4);
size_t format_list(char *buffer, size_t size, const char *pattern, va_list arguments) PRINTF(3, 0);
