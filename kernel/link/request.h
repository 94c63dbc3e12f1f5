/* Picks the host's requests (common/wire/wire.h) out of the bytes that the link receives. */
#pragma once

#include "common/wire/wire.h"

/* The parser's state, which starts zeroed. */
struct request {
	uint32_t position; /* how many bytes of this request have been read */
};

enum request_kind {
	REQUEST_NONE,
	REQUEST_STOP,
};

/* Returns the request that this byte completes. Anything else on the line is passed over. */
enum request_kind request_read(struct request *request, uint8_t byte);
