/*
 * The executable ranges of one address space, in order of address. Changes need the kernel lock,
 * but NMI handlers on any CPU may search the map while it changes.
 */
#pragma once

#include "kernel/profile/unwind.h"

#define CODE_MAP_LEVELS 9

struct code;
struct code_range;

/* An empty map is all zeros. */
struct code_map {
	struct code_range *_Atomic next[CODE_MAP_LEVELS];
};

/* Returns the lowest code that ends above `address`, or NULL. */
const struct code *code_map_from(const struct code_map *map, uint64_t address);

#define FOR_EACH_CODE(each, map, low, high)                       \
	for (const struct code *(each) = code_map_from(map, low); \
	     (each) && (each)->start < (high); (each) = code_map_from(map, (each)->end))

/* Returns what the stack walk needs to know of the code at `address`, or NULL. Safe in NMI. */
const struct unwind_code *code_map_search(const struct code_map *map, uint64_t address);

/* Adds a copy of `code` where the map has none. Returns false if memory is exhausted. */
bool code_map_add(struct code_map *map, const struct code *code, const struct unwind_table *table);

/*
 * Takes [start, end) out of the map, and returns false if memory is exhausted. The ranges that it
 * unlinks are added to `removed`, to be freed once no NMI handler can still be reading them.
 */
bool code_map_remove(struct code_map *map, uint64_t start, uint64_t end,
		     struct code_range **removed);
void code_ranges_free(struct code_range *removed);

/* Empties a map that nothing searches any more. */
void code_map_clear(struct code_map *map);
