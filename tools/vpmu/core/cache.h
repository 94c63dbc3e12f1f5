/*
 * A set-associative array of keys that replaces the least recently used. Caches and TLBs are both
 * made of it. The low bits of a key choose its set. An entry is named by its place in the array.
 */
#pragma once

#include <emmintrin.h>

#include "tools/vpmu/core/uarch.h"

#define NO_PLACE     SIZE_MAX
#define TAGS_AT_ONCE 4

struct cache {
	uint32_t *tags;   /* 0 if the place is empty */
	uint64_t *used;   /* the cache's clock at the last use */
	uint64_t *values; /* the owner's */
	uint64_t clock;
	struct geometry geometry;
	unsigned set_bits;
};

/* Returns zeroed memory, or ends the process with a message. */
void *core_allocate(size_t count, size_t size);

void cache_init(struct cache *cache, struct geometry geometry);
void cache_free(struct cache *cache);

/* The place that an absent key would take. */
size_t cache_victim(const struct cache *cache, uint64_t key);
/* Puts an absent key in place of its victim. */
size_t cache_insert(struct cache *cache, uint64_t key, uint64_t value);
void cache_remove(struct cache *cache, uint64_t key);
/* The key in a place, if it is no longer than the number of a physical line. */
uint64_t cache_key(const struct cache *cache, size_t place);

static inline size_t cache_set(const struct cache *cache, uint64_t key)
{
	return (key & (cache->geometry.sets - 1)) * cache->geometry.ways;
}

/* A tag holds all of a physical line's number. Of a longer key it is a hash. */
static inline uint32_t cache_tag(const struct cache *cache, uint64_t key)
{
	key >>= cache->set_bits;
	return ~(uint32_t)(key + (key >> 32) * GOLDEN_RATIO);
}

/*
 * Returns NO_PLACE if the key is absent. It does not count as a use. All ways are compared, because
 * the host could not predict where a search would stop.
 */
static inline size_t cache_find(const struct cache *cache, uint64_t key)
{
	size_t set = cache_set(cache, key);
	__m128i tag = _mm_set1_epi32((int)cache_tag(cache, key));
	uint64_t found = 0;

	for (unsigned way = 0; way < cache->geometry.ways; way += TAGS_AT_ONCE) {
		__m128i tags = _mm_loadu_si128((const __m128i *)&cache->tags[set + way]);

		found |= (uint64_t)_mm_movemask_ps(_mm_castsi128_ps(_mm_cmpeq_epi32(tags, tag)))
			 << way;
	}
	found %= BIT(cache->geometry.ways);
	return found ? set + (size_t)__builtin_ctzll(found) : NO_PLACE;
}

static inline void cache_touch(struct cache *cache, size_t place)
{
	cache->used[place] = ++cache->clock;
}

/* The same as cache_find(), but it counts as a use. */
static inline size_t cache_use(struct cache *cache, uint64_t key)
{
	size_t place = cache_find(cache, key);

	if (place != NO_PLACE)
		cache_touch(cache, place);
	return place;
}

static inline void cache_replace(struct cache *cache, size_t place, uint64_t key, uint64_t value)
{
	cache->tags[place] = cache_tag(cache, key);
	cache->values[place] = value;
	cache_touch(cache, place);
}

static inline void cache_empty(struct cache *cache, size_t place)
{
	cache->tags[place] = 0;
	cache->used[place] = cache->values[place] = 0;
}

static inline size_t cache_size(const struct cache *cache)
{
	return (size_t)cache->geometry.sets * cache->geometry.ways;
}
