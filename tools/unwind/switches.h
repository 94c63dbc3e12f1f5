/*
 * Finds code that is changing stacks, as swapcontext, setcontext and longjmp do. Its call-frame
 * information is out of date there, or describes the destination, so chains must end as unusable.
 */
#pragma once

#include "tools/unwind/frame.h"

/* The state of the search in one function. */
struct switch_search {
	bool is_enabled, may_load_rsp;
	bool is_switching; /* a switch has begun, and is not yet complete */
};

/* `is_switching` says whether the function starts in the middle of a switch. */
struct switch_search switches_start(struct cursor function, bool is_switching);

/* Acts as frame_add_rows, except between a switch and the jump or return that completes it. */
void switches_add_rows(struct rows *rows, const struct cfa_state *frame, uint64_t start,
		       struct cursor code, struct switch_search *search);
