/* Unpacking the same text with zlib and with liblzma. */
#include <lzma.h>
#include <zlib.h>

#include "bench/core/pair.h"

#define SIZE (256 * KIB)

static uint8_t *text, packed[SIZE];
static size_t size = SECOND ? 0 : SIZE;

void pair_prepare(void)
{
	text = (uint8_t *)pair_text(SIZE);
	workload_check(SECOND ? !lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, NULL, text, SIZE,
							 packed, &size, SIZE)
			      : !compress2(packed, &size, text, SIZE, 1),
		       "packing");
}

uint64_t workload_round(void)
{
	for (int i = 0; i < 8; i++) {
		uint64_t limit = UINT64_MAX;
		size_t in = 0, out = SECOND ? 0 : SIZE;

		workload_check(SECOND ? !lzma_stream_buffer_decode(&limit, 0, NULL, packed, &in,
								   size, text, &out, SIZE)
				      : !uncompress(text, &out, packed, size),
			       "unpacking");
	}
	return text[9];
}
