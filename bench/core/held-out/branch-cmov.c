/* Taking the larger of two random numbers by a conditional move, and by a branch. */
#include "bench/core/pair.h"

static uint32_t *numbers;

void pair_prepare(void)
{
	numbers = pair_numbers(MIB + 1, 1000);
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 3000000; i++) {
		uint32_t left = numbers[i % MIB], right = numbers[i % MIB + 1];

		if (!SECOND) {
			left = left < right ? right : left;
		} else if (left < right) {
			left = right;
			HIDE(left);
		}
		sum += left;
	}
	return sum;
}
