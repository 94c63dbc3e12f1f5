/* The program's standard input. */
#pragma once

#include <sys/types.h>

#include "common/plan.h"

/*
 * `size` bytes of `file` from `offset` are at hand. For a stream, they are what has been read from
 * it and kept.
 */
struct input {
	enum plan_input kind;
	int file;
	off_t offset;
	uint64_t size;
};

/* Looks at standard input, and reads none of it. Without `terminal`, a terminal is no input. */
struct input input_gather(bool terminal);

/* Waits for the end of a PLAN_INPUT_STREAM, and keeps it. A signal ends the process. */
void input_gather_rest(struct input *input);

/* Whether reading a stream would not wait, after waiting up to `milliseconds` for that. */
bool input_is_ready(int milliseconds);

/* Reads up to `size` bytes of a stream. At its end, returns 0 and makes it a PLAN_INPUT_PIPE. */
size_t input_read(struct input *input, void *bytes, size_t size);

/* The same, but keeps the bytes. */
void input_keep(struct input *input, size_t size);
