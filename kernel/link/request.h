/* Picks the host's requests (common/wire/wire.h) out of the bytes that the UART receives. */
#pragma once

#include "common/wire/wire.h"

/* Starts zeroed. */
struct request {
	uint32_t position; /* bytes read of this request */
	uint32_t size;     /* of the input that it carries */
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

/* The size of the input received, or 0. No more is stored after this. */
size_t request_take_input(struct request *request);
