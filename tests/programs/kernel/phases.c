/* Two phases of equal length, with branches that do not repeat and so do not compress. */
#include <stdint.h>

static volatile uint64_t sink;

/* Each test of a random bit is a branch, since its body is volatile. */
static __attribute__((noipa)) void wander(void)
{
	uint64_t state = 1;

	for (long i = 0; i < 2000000; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
#pragma GCC unroll 32
		for (int bit = 32; bit < 64; bit++)
			if (state >> bit & 1)
				sink = state;
	}
}

static __attribute__((noipa)) void early(void)
{
	wander();
	sink = 0;
}

static __attribute__((noipa)) void late(void)
{
	wander();
	sink = 1;
}

int main(void)
{
	early();
	late();
	return 0;
}
