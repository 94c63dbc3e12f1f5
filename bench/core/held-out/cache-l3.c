/* A random ring that fits in L2, and one that fits only in L3. */
#include "bench/core/pair.h"

static void **ring;

void pair_prepare(void)
{
	ring = pair_ring(SECOND ? 65536 : 3072, 64, true);
}

uint64_t workload_round(void)
{
	return pair_chase(ring, 500000);
}
