/* A ring of bytes, and a set-associative index of it by digest. */
#include "common/target/cache.h"

#include <string.h>

#define BYTES_PER_SET (16 * KIB)

void piece_cache_start(struct piece_cache *cache, void *memory, size_t size)
{
	size_t set_count = size / BYTES_PER_SET, index_size = set_count * sizeof(*cache->sets);

	*cache = (struct piece_cache){.sets = memset(memory, 0, index_size),
				      .set_count = set_count,
				      .ring = (uint8_t *)memory + index_size,
				      .capacity = size - index_size,
				      .head = 1}; /* so that an unused entry is the oldest */
}

static struct cache_entry *set_of(const struct piece_cache *cache, const struct piece *piece)
{
	uint64_t hash;

	memcpy(&hash, piece->digest, sizeof(hash));
	return cache->sets[hash % cache->set_count];
}

const void *piece_cache_find(const struct piece_cache *cache, const struct piece *piece)
{
	const struct cache_entry *set = set_of(cache, piece);

	for (size_t i = 0; i < CACHE_WAYS; i++)
		if (cache->head - set[i].position <= cache->capacity &&
		    !memcmp(&set[i].piece, piece, sizeof(*piece)))
			return cache->ring + set[i].position % cache->capacity;
	return NULL;
}

void piece_cache_add(struct piece_cache *cache, const struct piece *piece, const void *bytes)
{
	struct cache_entry *set = set_of(cache, piece), *oldest = set;
	uint64_t room_to_end = cache->capacity - cache->head % cache->capacity;

	if (piece_cache_find(cache, piece))
		return;
	for (size_t i = 1; i < CACHE_WAYS; i++)
		if (set[i].position < oldest->position)
			oldest = &set[i];
	if (piece->size > room_to_end)
		cache->head += room_to_end;
	*oldest = (struct cache_entry){*piece, cache->head};
	memcpy(cache->ring + cache->head % cache->capacity, bytes, piece->size);
	cache->head += piece->size;
}
