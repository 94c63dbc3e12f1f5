/* The C library reads numbers with strtoul, and with sscanf. */
#include <stdio.h>

#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	static const char *const texts[] = {"7", "4096", "1234567", "98765432101"};
	uint64_t sum = 0;

	for (size_t i = 0; i < 200000; i++) {
		unsigned long number = 0;

		if (SECOND)
			/* NOLINTNEXTLINE: this call is what is measured. */
			sscanf(texts[i % 4], "%lu", &number);
		else
			number = strtoul(texts[i % 4], NULL, 10);
		sum += number;
	}
	return sum;
}
