/* Counting with plain additions and with locked ones. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	static volatile uint64_t counts[64];

	for (size_t i = 0; i < 4000000; i++) {
		if (SECOND)
			__atomic_fetch_add(&counts[i % 64], 1, __ATOMIC_SEQ_CST);
		else
			counts[i % 64]++;
	}
	return counts[0];
}
