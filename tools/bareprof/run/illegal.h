/* Explains a SIGILL by the instruction that raised it. */
#pragma once

#include "common/base.h"

/* Returns one line for the caller to free. */
char *illegal_explain(const uint8_t *code, size_t size, bool emulated);
