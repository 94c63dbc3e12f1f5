/*
 * The table of functions by which Go's runtime walks its own stacks. Stripping leaves it in the
 * file. The formats of Go 1.18 and later are read.
 */
#pragma once

#include "tools/unwind/image.h"

#define GO_TOP_FRAME 1 /* the function has no caller */
#define GO_WRITES_SP 2 /* it moves RSP in a way that its frame sizes do not show */

struct go_function {
	uint64_t start;
	struct cursor code;
	const char *name;
	uint8_t flags;
	struct cursor sizes; /* for go_next_range */
};

/* Returns an array for arrfree, which is NULL if the file has no such table. */
struct go_function *go_functions(const struct unwind_image *image);

/* A range of code with one frame size. */
struct go_range {
	uint64_t end;  /* from the function's start */
	uint32_t size; /* bytes on the stack below the return address */
};

#define GO_BEFORE_RANGES ((struct go_range){.size = UINT32_MAX})

/* Moves `range` on to the next one. Returns false after the last. */
bool go_next_range(struct cursor *sizes, struct go_range *range);
