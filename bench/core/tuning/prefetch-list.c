/* A list of 8 MiB whose nodes lie in order, and one whose nodes are shuffled. */
#include "bench/core/pair.h"

static void **ring;

void pair_prepare(void)
{
	ring = pair_ring(128 * KIB, 64, SECOND);
}

uint64_t workload_round(void)
{
	return pair_chase(ring, 300000);
}
