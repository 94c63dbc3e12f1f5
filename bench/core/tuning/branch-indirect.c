/* Calls through a table, in a short repeating order and at random. */
#include "bench/core/pair.h"

static uint32_t *numbers;

static uint64_t add(uint64_t value)
{
	return value + 3;
}

static uint64_t flip(uint64_t value)
{
	return ~value;
}

static uint64_t twice(uint64_t value)
{
	return value * 2;
}

static uint64_t subtract(uint64_t value)
{
	return value - 5;
}

void pair_prepare(void)
{
	numbers = pair_numbers(256 * KIB, 4);
}

uint64_t workload_round(void)
{
	static uint64_t (*const steps[])(uint64_t) = {add, flip, twice, subtract};
	uint64_t sum = 0, mask = SECOND ? 256 * KIB - 1 : 7;

	HIDE(mask);

	for (size_t i = 0; i < 2000000; i++) {
		sum = steps[numbers[i & mask]](sum);
	}
	return sum;
}
