/* A branch that is nearly always taken, and one that is taken three times in four. */
#include "bench/core/pair.h"

static uint32_t *numbers;

void pair_prepare(void)
{
	numbers = pair_numbers(MIB, 100);
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 3000000; i++) {
		if (numbers[i % MIB] < (SECOND ? 75 : 99))
			HIDE(sum);
		else
			sum += i;
	}
	return sum;
}
