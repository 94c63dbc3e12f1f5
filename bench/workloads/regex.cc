/* libstdc++'s regular expressions, on short matches. */
#include "bench/workloads/matches.h"

uint64_t workload_round(void)
{
	return matched_bytes("([a-z]+) (is|of) ([a-z]+|[0-9]+)", 48 << 10);
}
