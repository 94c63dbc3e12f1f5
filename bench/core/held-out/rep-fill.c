/* The same number of rep stosq, on 512 bytes and on 4 KiB. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	static _Alignas(64) uint64_t buffer[512];

	for (size_t i = 0; i < 200000; i++) {
		uint64_t *to = buffer;
		size_t count = SECOND ? 512 : 64;

		__asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(i) : "memory");
	}
	return buffer[0];
}
