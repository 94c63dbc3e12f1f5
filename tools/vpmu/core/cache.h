/*
 * A set-associative array of keys that replaces the least recently used. Caches and TLBs are both
 * made of it. The low bits of a key choose its set.
 */
#pragma once

#include "tools/vpmu/core/uarch.h"

#define NO_KEY UINT64_MAX

struct cache_entry {
	uint64_t inverted_key; /* so that zeroed memory is empty */
	uint64_t used;         /* the cache's clock at the last use */
	uint64_t value;        /* the owner's */
};

struct cache {
	struct cache_entry *entries;
	uint64_t clock;
	struct geometry geometry;
};

/* Returns zeroed memory, or ends the process with a message. */
void *core_allocate(size_t count, size_t size);

void cache_init(struct cache *cache, struct geometry geometry);
void cache_free(struct cache *cache);

/* Returns NULL if the key is absent. It does not count as a use. */
struct cache_entry *cache_find(const struct cache *cache, uint64_t key);
/* The same, but it counts as a use. */
struct cache_entry *cache_use(struct cache *cache, uint64_t key);
/* The entry that an absent key would replace. */
struct cache_entry *cache_victim(const struct cache *cache, uint64_t key);
/* Puts an absent key in place of its victim. */
struct cache_entry *cache_insert(struct cache *cache, uint64_t key, uint64_t value);
void cache_remove(struct cache *cache, uint64_t key);

static inline struct cache_entry *cache_set(const struct cache *cache, uint64_t key)
{
	return cache->entries + (key & (cache->geometry.sets - 1)) * cache->geometry.ways;
}

static inline uint64_t cache_key(const struct cache_entry *entry)
{
	return ~entry->inverted_key;
}

static inline void cache_touch(struct cache *cache, struct cache_entry *entry)
{
	entry->used = ++cache->clock;
}

static inline void cache_replace(struct cache *cache, struct cache_entry *entry, uint64_t key,
				 uint64_t value)
{
	*entry = (struct cache_entry){~key, ++cache->clock, value};
}

static inline size_t cache_size(const struct cache *cache)
{
	return (size_t)cache->geometry.sets * cache->geometry.ways;
}
