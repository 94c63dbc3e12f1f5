/* liblzma on data that does not repeat. Its match finder's hash table is larger than the caches. */
#include <lzma.h>

#include "common/base.h"

#define SIZE   (128 << 10)
#define PRESET 3

int main(void)
{
	static uint8_t data[SIZE], packed[2 * SIZE];
	uint64_t random = 1;
	size_t size = 0;

	for (size_t i = 0; i < SIZE; i++)
		data[i] = (uint8_t)random_next(&random);
	return lzma_easy_buffer_encode(PRESET, LZMA_CHECK_CRC64, NULL, data, SIZE, packed, &size,
				       sizeof(packed)) != LZMA_OK;
}
