/* The target's side of one connection. It touches no hardware, so tests run the very same code. */
#pragma once

#include "common/target/cache.h"
#include "common/target/tunnel.h"

struct payload {
	uint8_t *bytes;
	struct payload_sizes sizes;
};

struct run_stream {
	const uint8_t *bytes;
	uint64_t size, lost;
};

struct service {
	/* Set by the caller, who also starts the cache. */
	uint8_t key[KEY_SIZE];
	struct piece_cache cache;
	void *(*allocate)(size_t size); /* returns NULL if there is no room */
	void (*release)(void *memory, size_t size);
	const char *(*run)(const struct payload *payload, struct run_stream *stream);

	uint64_t runs; /* how many have been started */
	struct tunnel tunnel;
};

/*
 * Serves at most one run, and only after the whole of it has arrived and proved authentic. Returns
 * NULL, or what went wrong. Either way the service is ready for another connection and `nonce`.
 */
const char *service_serve(struct service *service, struct carrier *carrier,
			  const uint8_t nonce[NONCE_SIZE]);
