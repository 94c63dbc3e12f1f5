/* Transposing a matrix in tiles, and row by row. */
#include "bench/core/pair.h"

#define SIDE ((size_t)1536)

static uint32_t *from, *to;

void pair_prepare(void)
{
	from = pair_numbers(SIDE * SIDE, 100);
	to = pair_memory(SIDE * SIDE * sizeof(*to));
}

uint64_t workload_round(void)
{
	const size_t tile = SECOND ? SIDE : 8;

	for (size_t top = 0; top < SIDE; top += tile)
		for (size_t left = 0; left < SIDE; left += tile)
			for (size_t i = top; i < top + tile; i++)
				for (size_t j = left; j < left + tile; j++)
					to[j * SIDE + i] = from[i * SIDE + j];
	return to[SIDE];
}
