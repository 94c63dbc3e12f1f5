/*
 * regions ITERATIONS ROUNDS: a region whose iterations each take 2 * ROUNDS instructions and a few.
 */
#include <bareprof.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	unsigned long iterations = strtoul(argv[1], NULL, 10), rounds = strtoul(argv[2], NULL, 10);
	unsigned long left = iterations * rounds;

	bareprof_begin("=spin, \"fast\"");
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left));
	bareprof_end(iterations);
	return 0;
}
