/* Inner loops of one length, and of random lengths with the same mean. */
#include "bench/core/pair.h"

static uint32_t *lengths;

void pair_prepare(void)
{
	lengths = pair_numbers(MIB, 15);
	for (size_t i = 0; i < MIB; i++)
		lengths[i] = SECOND ? lengths[i] + 1 : 8;
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 800000; i++) {
		for (uint32_t left = lengths[i]; left > 0; left--) {
			sum += left;
			HIDE(sum);
		}
	}
	return sum;
}
