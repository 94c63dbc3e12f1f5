/* Two phases of equal length, with branches that do not repeat and so do not compress. */
#include <stdint.h>

static volatile uint64_t sink;

#define CASE(n)           \
	case n:           \
		sink = n; \
		break;
#define CASES(n)      \
	CASE(n)       \
	CASE((n) + 1) \
	CASE((n) + 2) CASE((n) + 3) CASE((n) + 4) CASE((n) + 5) CASE((n) + 6) CASE((n) + 7)

static __attribute__((noipa, optimize("no-tree-switch-conversion"))) void wander(void)
{
	uint64_t state = 1;

	for (long i = 0; i < 12000000; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		switch (state >> 59) {
			CASES(0) CASES(8) CASES(16) CASES(24)
		}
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
