/* libstdc++'s regular expressions recurse for each character, so long matches make deep stacks. */
#include "bench/workloads/matches.h"

uint64_t workload_round(void)
{
	return matched_bytes("[^,\n]+", 160 << 10);
}
