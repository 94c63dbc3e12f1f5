/* A spin lock that a plain store frees, and one that an exchange frees. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	static int held;
	uint64_t sum = 0;

	for (size_t i = 0; i < 2000000; i++) {
		while (__atomic_exchange_n(&held, 1, __ATOMIC_ACQUIRE))
			continue;
		sum += i;
		__atomic_store_n(&held, 0, SECOND ? __ATOMIC_SEQ_CST : __ATOMIC_RELEASE);
	}
	return sum;
}
