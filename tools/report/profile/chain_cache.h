/*
 * Maps the hash of a sample's bytes to its stack and origin. The bytes are not compared: among a
 * million distinct chains, the odds that any two share a key are one in ten million.
 */
#pragma once

#include "tools/lib/intern.h"

struct cached_chain {
	uint64_t key;           /* 0 in a free entry */
	uint32_t stack, origin; /* `stack` is NO_INDEX if the filter drops the origin */
};

struct chain_cache {
	struct cached_chain *entries;
	size_t mask, used;
	uint32_t generation; /* of the last entry */
	bool has_stale;      /* some entries are of earlier generations, and cannot match */
};

static inline uint64_t chain_key(uint64_t hash, uint32_t generation, uint16_t end)
{
	return (hash + ((uint64_t)generation << 16 | end) * GOLDEN_RATIO) | BIT(63);
}

/* Where the search for a key starts. */
static inline struct cached_chain *chain_cache_home(const struct chain_cache *cache, uint64_t key)
{
	return &cache->entries[key & cache->mask];
}

/* The entry with this key, or the free one where it would go. */
static inline struct cached_chain *chain_cache_find(const struct chain_cache *cache, uint64_t key)
{
	for (uint64_t at = key;; at++) {
		struct cached_chain *entry = chain_cache_home(cache, at);

		if (likely(entry->key == key) || !entry->key)
			return entry;
	}
}

void chain_cache_start(struct chain_cache *cache);

/* Adds an entry whose key is new. Other entries may move, or be dropped. */
void chain_cache_add(struct chain_cache *cache, struct cached_chain entry, uint32_t generation);
