/* liblzma's encoder, whose stages call each other through pointers. */
#include <lzma.h>

#include "bench/workloads/workload.h"

#define SIZE   (40 << 10)
#define PRESET 4

uint64_t workload_round(void)
{
	static uint8_t text[SIZE], packed[SIZE];
	size_t size = 0;

	workload_text((char *)text, SIZE);
	workload_check(lzma_easy_buffer_encode(PRESET, LZMA_CHECK_CRC64, NULL, text, SIZE, packed,
					       &size, SIZE) == LZMA_OK,
		       "encoding");
	return size;
}
