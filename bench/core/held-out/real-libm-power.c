/* The C library's cube root, and its general power. */
#include <math.h>

#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	double sum = 0;

	for (size_t i = 0; i < 500000; i++) {
		sum += SECOND ? pow((double)i, 1.0 / 3) : cbrt((double)i);
	}
	return (uint64_t)sum;
}
