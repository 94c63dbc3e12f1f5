/* For ring 0. The exit status is the cycles of an RDPMC, which the plugin runs in place of QEMU. */
#include <x86intrin.h>

#define ROUNDS 1000

int start(void)
{
	unsigned long long before = __rdtsc();

	for (int i = 0; i < ROUNDS; i++)
		__asm__ volatile("rdpmc" : : "c"(0) : "rax", "rdx");
	return (int)((__rdtsc() - before) / ROUNDS);
}
