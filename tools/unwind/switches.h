/*
 * Finds code that is changing stacks, as swapcontext, setcontext and longjmp do. Its call-frame
 * information is out of date there, or describes the destination, so chains must end as unusable.
 */
#pragma once

#include "tools/unwind/frame.h"

#define MAX_SWITCHER 1024 /* bytes; the code of longer functions is not read */

/*
 * Does the work of frame_add_rows, except from a switch to the jump or return that completes it.
 * `is_switching` carries the state from one stretch of a function to the next.
 */
void switches_add_rows(struct rows *rows, const struct frame *frame, uint64_t start,
		       struct cursor code, bool *is_switching);
