/* Remainders by a constant, which become multiplications, and by a variable. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	uint64_t sum = 0, divisor = 1000003;

	if (SECOND)
		HIDE(divisor);

	for (size_t i = 0; i < 3000000; i++) {
		sum += (i * 0x9e3779b97f4a7c15) % divisor;
	}
	return sum;
}
