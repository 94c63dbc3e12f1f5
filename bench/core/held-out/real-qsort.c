/* The C library's qsort on sorted numbers, and on random ones. */
#include "bench/core/pair.h"

#define COUNT 150000

static uint32_t *numbers;

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

void pair_prepare(void)
{
	numbers = pair_numbers(COUNT, 1U << 30);
	for (uint32_t i = 0; !SECOND && i < COUNT; i++)
		numbers[i] = i;
}

uint64_t workload_round(void)
{
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	return numbers[COUNT / 2];
}
