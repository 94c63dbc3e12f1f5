/* Misses that do not depend on each other, and misses that do. */
#include "bench/core/pair.h"

static uint32_t *numbers;

void pair_prepare(void)
{
	numbers = pair_numbers(2 * MIB, 1U << 30);
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 700000; i++) {
		sum += numbers[(i * 2654435761U + (SECOND ? sum : 0)) % (2 * MIB)];
	}
	return sum;
}
