/* Work of known proportions in functions of known shapes. -DHEAVY=N changes one of them. */
#include <string.h>

#ifndef HEAVY
#define HEAVY 6
#endif
#define ROUNDS 20
#define UNIT   20000

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(unsigned long count)
{
	__asm__ volatile("1: nop; nop; dec %0; jnz 1b" : "+r"(count)); /* the hot line */
	sink++;
}

static __attribute__((noipa)) void heavy(void)
{
	spin(HEAVY * UNIT); /* the inlined call */
}

static __attribute__((noipa)) void light(unsigned long count)
{
	spin(count);
}

static __attribute__((noipa)) void middle(void)
{
	light(2 * UNIT);
	sink++;
}

static __attribute__((noipa)) void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin(UNIT);
	sink++;
}

int main(int argc, char **argv)
{
	for (int round = 0; round < ROUNDS; round++) {
		heavy();
		middle();
		light(UNIT);
		recurse(argc > 1 && strcmp(argv[1], "deep") == 0 ? 600 : 3);
	}
	return 0;
}
