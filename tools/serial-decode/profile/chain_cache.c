#include "tools/serial-decode/profile/chain_cache.h"

#include <stdlib.h>

#include "tools/serial-decode/host.h"

#define FIRST_SIZE 1024

static void resize(struct chain_cache *cache, size_t size)
{
	struct chain_cache old = *cache;

	cache->entries = allocate(size, sizeof(*cache->entries));
	cache->mask = size - 1;
	for (size_t i = 0; old.live && i <= old.mask; i++)
		if (old.entries[i].generation == old.generation)
			*chain_cache_find(cache, old.entries[i].hash, old.generation) =
				old.entries[i];
	free(old.entries);
}

void chain_cache_start(struct chain_cache *cache)
{
	*cache = (struct chain_cache){0};
	resize(cache, FIRST_SIZE);
}

struct cached_chain *chain_cache_add(struct chain_cache *cache, struct cached_chain entry)
{
	if (cache->generation != entry.generation)
		cache->live = 0;
	cache->generation = entry.generation;
	if (cache->live > cache->mask / 2)
		resize(cache, 2 * (cache->mask + 1));
	struct cached_chain *place = chain_cache_find(cache, entry.hash, entry.generation);

	*place = entry;
	cache->live++;
	return place;
}
