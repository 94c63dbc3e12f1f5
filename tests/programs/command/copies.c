/* Copies blocks of a size at which glibc's choice of code depends on the CPU's features. */
#include <string.h>

int main(void)
{
	static char from[4096], to[4096];
	volatile size_t size = 3000;

	for (int i = 0; i < 1000; i++) {
		memcpy(to, from, size);
		__asm__ volatile("" : : "r"(to), "r"(from) : "memory");
	}
	return 0;
}
