/*
 * Work whose precise samples are known. It prints the addresses that the tests look for.
 *
 * miss: a long loop in which one load misses the caches, and one store hits.
 * stores: a loop of six stores, and nothing else. mixed: both of these.
 * calls: two pairs of functions with equal frames, so short that a late NMI finds the other pair.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))

extern const char the_load[], the_store[];

/* Each has a page, and neither is in the first set of L1, which the kernel's tables crowd. */
static _Alignas(4096) uint64_t pages[2][512] = {{1}};
#define LOADED pages[0][100]
#define STORED pages[1][300]

static APART void miss(long rounds)
{
	while (rounds--)
		__asm__ volatile("clflush %1; mfence\n"
				 ".rept 150; nop; .endr\n"
				 "the_load: addq %1, %%rax\n"
				 ".rept 150; nop; .endr\n"
				 "the_store: movq %%rax, %0"
				 : "=m"(STORED)
				 : "m"(LOADED)
				 : "rax");
}

static APART void stores(long rounds)
{
	while (rounds--)
		__asm__ volatile(".rept 6; movq %%rax, %0; .endr" : "=m"(STORED));
}

static void mixed(long rounds)
{
	miss(rounds);
	stores(rounds * 100);
}

#define PAIR(name)                                        \
	static APART void name##_leaf(void)               \
	{                                                 \
		__asm__ volatile(".rept 60; nop; .endr"); \
	}                                                 \
	static APART void name(void)                      \
	{                                                 \
		name##_leaf();                            \
		__asm__ volatile(".rept 50; nop; .endr"); \
	}

PAIR(left)
PAIR(right)

static APART void calls(long rounds)
{
	while (rounds--) {
		left();
		right();
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long rounds);
	} modes[] = {{"miss", miss}, {"stores", stores}, {"mixed", mixed}, {"calls", calls}};

	printf("load %p\nstore %p\nloaded %p\nstored %p\n", the_load, the_store, (void *)&LOADED,
	       (void *)&STORED);
	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	return 1;
}
