/* Counting bits with one instruction, and with shifts and masks. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 4000000; i++) {
		uint64_t bits = i * 0x9e3779b97f4a7c15;

		if (SECOND) {
			bits -= bits >> 1 & 0x5555555555555555;
			bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
			bits = ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >>
			       56;
		} else {
			__asm__("popcnt %0, %0" : "+r"(bits) : : "cc");
		}
		sum += bits;
		HIDE(sum);
	}
	return sum;
}
