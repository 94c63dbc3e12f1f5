/*
 * The code map is a skip list. One store links or unlinks a range at each level, so a search from
 * NMI always sees a valid list. The bounds of a range never change while it is linked.
 */
#include <string.h>

#include "kernel/mm/memory.h"
#include "kernel/profile/code_map.h"
#include "kernel/profile/profile.h"

struct code_range {
	struct code_map links;
	struct unwind_code unwind;
	struct code code;
	struct code_range *next_removed;
};

/* Returns the last range on a level that starts below `limit`, or `at` if there is none. */
static struct code_map *last_below(const struct code_map *at, unsigned level, uint64_t limit)
{
	for (struct code_range *next; (next = at->next[level]) && next->code.start < limit;)
		at = &next->links;
	return (struct code_map *)at;
}

static void find_predecessors(const struct code_map *map, uint64_t limit,
			      struct code_map *before[CODE_MAP_LEVELS])
{
	for (unsigned level = CODE_MAP_LEVELS; level--;)
		map = before[level] = last_below(map, level, limit);
}

static struct code_range *range_from(const struct code_map *map, uint64_t address)
{
	const struct code_map *at = map;

	for (unsigned level = CODE_MAP_LEVELS; level--;)
		at = last_below(at, level, address + 1);

	struct code_range *range = at == map ? NULL : CONTAINER_OF(at, struct code_range, links);

	return range && range->code.end > address ? range : at->next[0];
}

const struct code *code_map_from(const struct code_map *map, uint64_t address)
{
	const struct code_range *range = range_from(map, address);

	return range ? &range->code : NULL;
}

const struct unwind_code *code_map_search(const struct code_map *map, uint64_t address)
{
	const struct code_range *range = range_from(map, address);

	return range && address >= range->code.start && address < range->code.end ? &range->unwind
										  : NULL;
}

/* Each level holds a quarter of the ranges of the one below. A hash picks them, so runs repeat. */
static unsigned level_count(uint64_t start)
{
	uint64_t hash = start * GOLDEN_RATIO;

	return (unsigned)min_u64(1 + (unsigned)__builtin_clzll(hash | 1) / 2, CODE_MAP_LEVELS);
}

/* A range goes after any other that has the same start, and so hides it from searches. */
static void link_range(struct code_map *map, struct code_range *range)
{
	struct code_map *before[CODE_MAP_LEVELS];

	find_predecessors(map, range->code.start + 1, before);
	for (unsigned level = 0; level < level_count(range->code.start); level++) {
		range->links.next[level] = before[level]->next[level];
		before[level]->next[level] = range;
	}
}

static void unlink_range(struct code_map *map, const struct code_range *range)
{
	struct code_map *before[CODE_MAP_LEVELS];

	find_predecessors(map, range->code.start, before);
	for (unsigned level = level_count(range->code.start); level--;)
		before[level]->next[level] = range->links.next[level];
}

bool code_map_add(struct code_map *map, const struct code *code, const struct unwind_table *table)
{
	struct code_range *range = heap_alloc(sizeof(*range));

	if (!range)
		return false;
	range->unwind = (struct unwind_code){code->start, code->end, code->bias, table};
	range->code = *code;
	link_range(map, range);
	return true;
}

static bool add_part(struct code_map *map, const struct code_range *whole, uint64_t start,
		     uint64_t end)
{
	struct code part = whole->code;

	part.start = start;
	part.end = end;
	return start >= end || code_map_add(map, &part, whole->unwind.table);
}

/* The upper remainder is linked first, because the lower one hides all of the old range. */
bool code_map_remove(struct code_map *map, uint64_t start, uint64_t end,
		     struct code_range **removed)
{
	for (struct code_range *old; (old = range_from(map, start)) && old->code.start < end;) {
		if (!add_part(map, old, end, old->code.end) ||
		    !add_part(map, old, old->code.start, start))
			return false;
		unlink_range(map, old);
		old->next_removed = *removed;
		*removed = old;
	}
	return true;
}

void code_ranges_free(struct code_range *removed)
{
	for (struct code_range *next; removed; removed = next) {
		next = removed->next_removed;
		heap_free(removed);
	}
}

void code_map_clear(struct code_map *map)
{
	for (struct code_range *range = map->next[0], *next; range; range = next) {
		next = range->links.next[0];
		heap_free(range);
	}
	memset(map, 0, sizeof(*map));
}
