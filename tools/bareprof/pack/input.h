/* The program's standard input. What is available is packed, and the rest is sent on request. */
#pragma once

#include <sys/types.h>

#include "common/plan.h"

/* The packed part is `size` bytes of `file` from `offset`. */
struct input {
	enum plan_input kind;
	int file;
	off_t offset;
	uint64_t size;
	uint64_t given; /* how much of it the running guest has, by its plan or on request */
};

/*
 * Looks at standard input, and takes from a pipe what arrives promptly. Without `terminal`, a
 * terminal counts as no input.
 */
struct input input_gather(bool terminal);

/* Packs more of a stream, until a pause or a size limit, for the longer of `seconds` and 3 s. */
void input_gather_more(struct input *input, double seconds);

/* Waits for the end of a PLAN_INPUT_STREAM, and packs it. False if `deadline` or a signal came. */
bool input_gather_rest(struct input *input, double deadline);

/* Whether input_serve can answer without reading standard input. */
bool input_is_pending(const struct input *input);

/* The guest's next bytes; 0 is the end. With `keep`, they are also packed for later boots. */
size_t input_serve(struct input *input, void *bytes, size_t size, bool keep);
