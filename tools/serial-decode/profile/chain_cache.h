/* Which stack and origin a sample's bytes stand for, found by their hash alone. */
#pragma once

#include "common/pmclog.h"

/* At 128 bits, two samples that differ do not share a hash. */
struct chain_hash {
	uint64_t low, high;
};

struct cached_chain {
	struct chain_hash hash;
	uint32_t generation;
	uint32_t stack, origin; /* `stack` is NO_INDEX if the filter drops the origin */
};

/* Entries of another generation count as free. */
struct chain_cache {
	struct cached_chain *entries;
	size_t mask, live;
	uint32_t generation; /* of the `live` entries */
};

/* Where the search for a hash starts. */
static inline struct cached_chain *chain_cache_home(const struct chain_cache *cache,
						    struct chain_hash hash)
{
	return &cache->entries[hash.low & cache->mask];
}

/* The entry with this hash or, with another generation, the free one where it would go. */
static inline struct cached_chain *chain_cache_find(const struct chain_cache *cache,
						    struct chain_hash hash, uint32_t generation)
{
	for (uint64_t at = hash.low;; at++) {
		struct cached_chain *entry = &cache->entries[at & cache->mask];

		if (entry->generation != generation ||
		    (entry->hash.high == hash.high && entry->hash.low == hash.low))
			return entry;
	}
}

void chain_cache_start(struct chain_cache *cache);

/* Adds an entry that is not there, and whose generation is not 0. Others may move. */
struct cached_chain *chain_cache_add(struct chain_cache *cache, struct cached_chain entry);
