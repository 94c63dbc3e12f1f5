/* Scaling and adding arrays with AVX2, and one by one. The makefile gives the flags. */
#include "bench/core/pair.h"

static float sums[2048], terms[2048];

void pair_prepare(void)
{
	for (size_t i = 0; i < COUNT_OF(terms); i++)
		terms[i] = (float)i;
}

uint64_t workload_round(void)
{

	for (size_t i = 0; i < 6000; i++) {
		for (size_t j = 0; j < COUNT_OF(sums); j++)
			sums[j] = sums[j] * 0.5F + terms[j];
		HIDE(i);
	}
	return (uint64_t)sums[9];
}
