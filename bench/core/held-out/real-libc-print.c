/* The C library prints integers, and floating-point numbers. */
#include <stdio.h>

#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	char text[32];
	uint64_t sum = 0;

	for (size_t i = 0; i < 80000; i++) {
		sum += (uint64_t)(SECOND ? snprintf(text, sizeof(text), "%.2f", (double)i / 100)
					 : snprintf(text, sizeof(text), "%zu.%02zu", i / 100,
						    i % 100));
	}
	return sum;
}
