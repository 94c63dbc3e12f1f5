/* Summing a matrix by rows and by columns. */
#include "bench/core/pair.h"

#define SIDE ((size_t)2048)

static uint32_t *matrix;

void pair_prepare(void)
{
	matrix = pair_numbers(SIDE * SIDE, 100);
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < SIDE; i++) {
		for (size_t j = 0; j < SIDE; j++)
			sum += matrix[SECOND ? j * SIDE + i : i * SIDE + j];
		HIDE(sum);
	}
	return sum;
}
