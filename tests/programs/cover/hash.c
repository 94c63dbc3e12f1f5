/* xxHash, on inputs of every length that it treats apart. */
#ifndef __clang_analyzer__ /* its findings in the library are not ours */
#define XXH_STATIC_LINKING_ONLY
#define XXH_IMPLEMENTATION
#endif
#define XXH_VECTOR 0
#include <stdio.h>
#include <xxhash.h>

int main(void)
{
	static char bytes[1100];
	unsigned long sum = 0;

	for (size_t size = 0; size < sizeof(bytes); size += 1 + size / 2)
		sum += XXH32(bytes, size, 1) + XXH64(bytes, size, 2) + XXH3_64bits(bytes, size);
	printf("%lu\n", sum);
	return 0;
}
