/* zlib, there and back: long loops on a shallow stack. */
#include <zlib.h>

#include "bench/workloads/workload.h"

#define SIZE (192 << 10)

uint64_t workload_round(void)
{
	static unsigned char text[SIZE], packed[SIZE];
	uLongf size = SIZE, packed_size = SIZE;

	workload_text((char *)text, SIZE);
	workload_check(compress(packed, &packed_size, text, SIZE) == Z_OK, "compress");
	workload_check(uncompress(text, &size, packed, packed_size) == Z_OK, "uncompress");
	return packed_size + size;
}
