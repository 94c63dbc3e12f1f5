/* A sum of products in four independent parts, and in one. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	double parts[4] = {0};

	for (size_t i = 0; i < 2000000; i++) {
#pragma GCC unroll 4
		for (size_t j = 0; j < 4; j++)
			parts[SECOND ? 0 : j] = parts[SECOND ? 0 : j] * 0.5 + (double)(int)i;
	}
	return (uint64_t)(parts[0] + parts[1] + parts[2] + parts[3]);
}
