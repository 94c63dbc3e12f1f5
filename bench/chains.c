/*
 * Runs as many rounds as its argument says, each down one of many routes of 20 calls. Samples fall
 * at every depth, so a million of them find over 50,000 distinct chains.
 */
#include <stdint.h>
#include <stdlib.h>

#define ROUTES 5000
#define DEPTH  20
#define SPINS  100

typedef void step(uint64_t route, int depth);

static step *const steps[64];
static volatile uint64_t sink;

#define STEP(name)                                                                         \
	static __attribute__((noipa)) void name(uint64_t route, int depth)                 \
	{                                                                                  \
		if (depth)                                                                 \
			steps[route >> (depth > 12 ? 63 : 58)](route * 0x9e3779b97f4a7c15, \
							       depth - 1);                 \
		else                                                                       \
			for (int i = 0; i < SPINS; i++)                                    \
				sink++;                                                    \
		sink++;                                                                    \
	}
#define ADDRESS(name)    name,
#define FOUR(each, stem) each(stem##a) each(stem##b) each(stem##c) each(stem##d)
#define SIXTEEN(each, stem) \
	FOUR(each, stem##a) FOUR(each, stem##b) FOUR(each, stem##c) FOUR(each, stem##d)
#define ALL(each) \
	SIXTEEN(each, step_a) SIXTEEN(each, step_b) SIXTEEN(each, step_c) SIXTEEN(each, step_d)

ALL(STEP)

static step *const steps[] = {ALL(ADDRESS)};

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : ROUTES;

	for (unsigned long round = 0; round < rounds; round++)
		steps[0]((round % ROUTES + 1) * 0xd1342543de82ef95, DEPTH - 1);
	return 0;
}
