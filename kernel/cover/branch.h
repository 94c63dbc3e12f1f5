/* Tells from an instruction's bytes whether it branched. */
#pragma once

#include "common/base.h"

#define BRANCH_BYTES 16 /* at most so many are looked at */

/*
 * Whether the instruction that has just run at `code`, and led `distance` bytes on from its start,
 * was a jump, call or return that was taken. A conditional jump over nothing counts as not taken.
 */
bool branch_was_taken(const uint8_t *code, int64_t distance);
