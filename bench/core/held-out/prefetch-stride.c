/* Reading records of 192 bytes in order, and through shuffled indexes. */
#include "bench/core/pair.h"

#define COUNT (64 * KIB)

static uint64_t *records;
static uint32_t *order;

void pair_prepare(void)
{
	records = pair_memory(COUNT * 192);
	order = pair_numbers(COUNT, COUNT);
	for (uint32_t i = 0; !SECOND && i < COUNT; i++)
		order[i] = i;
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 3000000; i++) {
		sum += records[(size_t)order[i % COUNT] * 24];
	}
	return sum;
}
