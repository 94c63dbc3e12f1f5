/* usage: WORKLOAD [ROUNDS]. Prints a checksum, and the TSC ticks that the rounds took. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/workloads/workload.h"
#include "common/base.h"

void workload_text(char *text, size_t size)
{
	static const char *const words[] = {"the ",   "counter ", "overflows ", "and ",  "a ",
					    "stack ", "is ",      "walked\n",   "4096 ", "frame ",
					    "of ",    "kernel ",  "branch, ",   "ring "};
	uint64_t random = 1;
	const char *word = "";

	for (size_t i = 0; i < size; i++) {
		if (!*word)
			word = words[random_next(&random) % COUNT_OF(words)];
		text[i] = *word++;
	}
}

void workload_check(int good, const char *what)
{
	if (!good) {
		fprintf(stderr, "failed: %s\n", what);
		exit(1);
	}
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	uint64_t checksum = 0, start = __builtin_ia32_rdtsc();

	for (long i = 0; i < rounds; i++)
		checksum += workload_round();
	uint64_t ticks = __builtin_ia32_rdtsc() - start;
	printf("checksum %" PRIu64 "\nticks %020" PRIu64 "\n", checksum, ticks);
	return 0;
}
