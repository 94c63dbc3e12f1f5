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
	*cache = (struct cache){.geometry = geometry};
	cache->entries = core_allocate(cache_size(cache), sizeof(*cache->entries));
}

void cache_free(struct cache *cache)
{
	free(cache->entries);
}

struct cache_entry *cache_find(const struct cache *cache, uint64_t key)
{
	struct cache_entry *set = cache_set(cache, key);

	for (unsigned way = 0; way < cache->geometry.ways; way++)
		if (cache_key(&set[way]) == key)
			return &set[way];
	return NULL;
}

struct cache_entry *cache_use(struct cache *cache, uint64_t key)
{
	struct cache_entry *entry = cache_find(cache, key);

	if (entry)
		cache_touch(cache, entry);
	return entry;
}

struct cache_entry *cache_victim(const struct cache *cache, uint64_t key)
{
	const unsigned way_bits = 6;
	struct cache_entry *set = cache_set(cache, key);
	uint64_t oldest = UINT64_MAX;

	for (unsigned way = 0; way < cache->geometry.ways; way++)
		oldest = min_u64(oldest, set[way].used << way_bits | way);
	return &set[oldest % BIT(way_bits)];
}

struct cache_entry *cache_insert(struct cache *cache, uint64_t key, uint64_t value)
{
	struct cache_entry *entry = cache_victim(cache, key);

	cache_replace(cache, entry, key, value);
	return entry;
}

void cache_remove(struct cache *cache, uint64_t key)
{
	struct cache_entry *entry = cache_find(cache, key);

	if (entry)
		*entry = (struct cache_entry){0};
}
