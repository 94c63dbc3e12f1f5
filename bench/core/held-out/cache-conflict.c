/* A ring of 32 lines that spread over the sets of L1, and one whose lines share a set. */
#include "bench/core/pair.h"

static void **ring;

void pair_prepare(void)
{
	ring = pair_ring(32, SECOND ? 4096 : 4096 + 64, true);
}

uint64_t workload_round(void)
{
	return pair_chase(ring, 4000000);
}
