/* A random ring that fits in L1, and one that fits only in L2. */
#include "bench/core/pair.h"

static void **ring;

void pair_prepare(void)
{
	ring = pair_ring(SECOND ? 3072 : 256, 64, true);
}

uint64_t workload_round(void)
{
	return pair_chase(ring, 4000000);
}
