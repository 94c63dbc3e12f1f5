/* usage: PROGRAM ROUNDS STEPS. Runs a workload, and after each round a function of STEPS steps. */
#include <stdlib.h>

#include "bench/workloads/workload.h"

__attribute__((noinline)) static void regressed(long steps)
{
	for (uint64_t state = 1; steps > 0; steps--) {
		state *= state + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

int main(int argc, char **argv)
{
	workload_check(argc == 3, "two arguments");
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		workload_round();
		regressed(strtol(argv[2], NULL, 10));
	}
	return 0;
}
