/* Tells from an instruction's bytes whether it branched. */
#pragma once

#include "common/base.h"

#define BRANCH_BYTES 16 /* the most bytes of code that branch_was_taken reads */

/*
 * The instruction at `code` has just executed, and the next one lies `distance` bytes from its
 * start. Returns whether it was a taken jump, call or return. A conditional jump to the very next
 * instruction counts as not taken.
 */
bool branch_was_taken(const uint8_t *code, int64_t distance);
