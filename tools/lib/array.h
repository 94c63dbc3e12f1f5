/* Growing arrays and small hash maps: stb_ds, with checked allocation. NULL is an empty array. */
#pragma once

#include <stdlib.h>

#include "tools/lib/host.h"

#define STBDS_REALLOC(context, memory, size) reallocate(memory, 1, size)
#define STBDS_FREE(context, memory)          free(memory)
#include <stb/stb_ds.h>

/* Runs its statement with `item` pointing at each element. The array must not grow meanwhile. */
#define ARRAY_FOREACH(item, array)                                                            \
	for (typeof (&*(array))(item) = (array); (item) && (item) < (array) + arrlenu(array); \
	     (item)++)

#define ARRAY_SORT(array, compare) \
	((array) ? qsort(array, arrlenu(array), sizeof(*(array)), compare) : (void)0)

/* For comparison functions: -1, 0 or 1. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}
