/* The pieces that a target has been sent. When it is full, the oldest are overwritten. */
#pragma once

#include "common/target/protocol.h"

#define CACHE_WAYS     8
#define MIN_CACHE_SIZE (128 * KIB)

struct cache_entry {
	struct piece piece;
	uint64_t position; /* in the endless sequence of bytes that wraps around the ring */
};

struct piece_cache {
	struct cache_entry (*sets)[CACHE_WAYS];
	size_t set_count;
	uint8_t *ring;
	uint64_t capacity, head;
};

/* `memory` is aligned to 8 bytes, and has at least MIN_CACHE_SIZE. */
void piece_cache_start(struct piece_cache *cache, void *memory, size_t size);

/* Returns the piece's bytes, which last until the next piece_cache_add, or NULL. */
const void *piece_cache_find(const struct piece_cache *cache, const struct piece *piece);

void piece_cache_add(struct piece_cache *cache, const struct piece *piece, const void *bytes);
