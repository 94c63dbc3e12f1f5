/* A chain of multiplications by a reciprocal, and a chain of divisions. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	double value = 1;

	for (size_t i = 0; i < 4000000; i++) {
		value = (SECOND ? value / 1.7 : value * (1 / 1.7)) + 1;
	}
	return (uint64_t)(value * 1000);
}
