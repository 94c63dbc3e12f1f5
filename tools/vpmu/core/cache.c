/* A set-associative array with LRU replacement. */
#include "tools/vpmu/core/cache.h"

#include <stdio.h>
#include <stdlib.h>

void *core_allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory) {
		perror("vpmu");
		_Exit(1);
	}
	return memory;
}

void cache_init(struct cache *cache, struct geometry geometry)
{
	*cache = (struct cache){.geometry = geometry,
				.set_bits = (unsigned)__builtin_ctz(geometry.sets)};
	cache->tags = core_allocate(cache_size(cache) + TAGS_AT_ONCE, sizeof(*cache->tags));
	cache->used = core_allocate(cache_size(cache), sizeof(*cache->used));
	cache->values = core_allocate(cache_size(cache), sizeof(*cache->values));
}

void cache_free(struct cache *cache)
{
	free(cache->tags);
	free(cache->used);
	free(cache->values);
}

size_t cache_victim(const struct cache *cache, uint64_t key)
{
	const unsigned way_bits = 6;
	size_t set = cache_set(cache, key);
	uint64_t oldest = UINT64_MAX;

	for (uint64_t way = 0; way < cache->geometry.ways; way++)
		oldest = min_u64(oldest, cache->used[set + way] << way_bits | way);
	return set + oldest % BIT(way_bits);
}

size_t cache_insert(struct cache *cache, uint64_t key, uint64_t value)
{
	size_t place = cache_victim(cache, key);

	cache_replace(cache, place, key, value);
	return place;
}

void cache_remove(struct cache *cache, uint64_t key)
{
	size_t place = cache_find(cache, key);

	if (place != NO_PLACE)
		cache_empty(cache, place);
}

uint64_t cache_key(const struct cache *cache, size_t place)
{
	return (uint64_t)(uint32_t)~cache->tags[place] << cache->set_bits |
	       place / cache->geometry.ways;
}
