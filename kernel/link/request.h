/* Picks the host's requests (common/wire/wire.h) out of the bytes that the link receives. */
#pragma once

#include "common/wire/wire.h"

/* The parser's state, which starts zeroed. */
struct request {
	uint32_t position; /* how many bytes of this request have been read */
	uint32_t size;     /* the size of the input that it carries */
	uint8_t *input;    /* where input goes; NULL if none is expected */
	_Atomic bool has_input;
};

enum request_kind {
	REQUEST_NONE,
	REQUEST_STOP,
	REQUEST_INPUT,
};

/* Returns the request that this byte completes. Anything else on the line is passed over. */
enum request_kind request_read(struct request *request, uint8_t byte);

void request_expect_input(struct request *request, uint8_t buffer[WIRE_MAX_INPUT]);

static inline bool request_has_input(const struct request *request)
{
	return request->has_input;
}

/* Returns the size of the input received, or 0, and stops storing input in the buffer. */
size_t request_take_input(struct request *request);
