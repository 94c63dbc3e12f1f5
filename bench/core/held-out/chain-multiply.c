/* Hashing in two independent halves, and in one chain. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	uint64_t left = 1, right = 2;

	for (size_t i = 0; i < 4000000; i++) {
		left = (left ^ i) * 0x100000001b3;
		HIDE(left);
		right = ((SECOND ? left : right) ^ i) * 0x100000001b3;
		left = SECOND ? right : left;
	}
	return left + right;
}
