/* A ring of 8192 lines that lie together, and one with a page for each line. */
#include "bench/core/pair.h"

static void **ring;

void pair_prepare(void)
{
	ring = pair_ring(8192, SECOND ? 4096 + 64 : 64, true);
}

uint64_t workload_round(void)
{
	return pair_chase(ring, 1000000);
}
