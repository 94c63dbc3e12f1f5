/* Adds entries to the cache of chains, an open-addressing hash table. */
#include "tools/report/profile/chain_cache.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/host.h"

#define FIRST_SIZE 2048
#define GROWTH     4

static void clear(struct chain_cache *cache)
{
	memset(cache->entries, 0, (cache->mask + 1) * sizeof(*cache->entries));
}

/* Clears with memset, because pages from calloc would fault twice: when read and when written. */
static void resize(struct chain_cache *cache, size_t size)
{
	struct chain_cache old = *cache;

	cache->entries = reallocate(NULL, size, sizeof(*cache->entries));
	cache->mask = size - 1;
	clear(cache);
	for (size_t i = 0; old.used && i <= old.mask; i++)
		if (old.entries[i].key)
			*chain_cache_find(cache, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void chain_cache_start(struct chain_cache *cache)
{
	*cache = (struct chain_cache){0};
	resize(cache, FIRST_SIZE);
}

static void make_room(struct chain_cache *cache)
{
	if (!cache->has_stale) {
		resize(cache, GROWTH * (cache->mask + 1));
		return;
	}
	clear(cache);
	cache->used = 0;
	cache->has_stale = false;
}

void chain_cache_add(struct chain_cache *cache, struct cached_chain entry, uint32_t generation)
{
	cache->has_stale |= cache->used && cache->generation != generation;
	cache->generation = generation;
	if (cache->used > cache->mask / 2)
		make_room(cache);
	*chain_cache_find(cache, entry.key) = entry;
	cache->used++;
}
