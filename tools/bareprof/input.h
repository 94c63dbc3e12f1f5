/* The program's standard input: packed as far as it can be had, the rest served on request. */
#pragma once

#include <sys/types.h>

#include "common/plan.h"

/* The packed part is `size` bytes of `file` from `offset`. */
struct input {
	enum plan_input kind;
	int file;
	off_t offset;
	uint64_t size;
};

/*
 * Looks at standard input, and takes from a pipe what arrives promptly. Without `terminal`, a
 * terminal counts as no input.
 */
struct input input_gather(bool terminal);

/* Waits for the end of a PLAN_INPUT_STREAM, and packs it. False if `deadline` or a signal came. */
bool input_gather_rest(struct input *input, double deadline);

/* Reads once from a stream; 0 is its end. With `keep`, the bytes are also packed for later boots.
 */
size_t input_read(struct input *input, void *bytes, size_t size, bool keep);
