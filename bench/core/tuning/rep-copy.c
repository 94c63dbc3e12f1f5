/* Copying 32 bytes with moves, and with rep movsb. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	static char buffer[4096];

	for (size_t i = 0; i < 1000000; i++) {
		char *to = buffer + 2048 + i % 16 * 64, *from = buffer + i % 16 * 64;
		size_t size = 32;

		if (SECOND)
			__asm__ volatile("rep movsb"
					 : "+D"(to), "+S"(from), "+c"(size)
					 :
					 : "memory");
		else
			memcpy(to, from, size);
		HIDE(to);
	}
	return (uint64_t)buffer[2048];
}
