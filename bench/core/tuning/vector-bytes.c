/* Counting lines with AVX2, and byte by byte. The makefile gives the flags. */
#include "bench/core/pair.h"

static char *text;

void pair_prepare(void)
{
	text = pair_text(32 * KIB);
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 400; i++) {
		uint32_t lines = 0;

		for (size_t j = 0; j < 32 * KIB; j++)
			lines += text[j] == '\n';
		sum += lines;
		HIDE(sum);
	}
	return sum;
}
