/* liblzma's fast mode with hash chains, and its normal mode with binary trees. */
#include <lzma.h>

#include "bench/core/pair.h"

#define SIZE (128 * KIB)

static char *text;

void pair_prepare(void)
{
	text = pair_text(SIZE);
}

uint64_t workload_round(void)
{
	static uint8_t packed[SIZE];
	lzma_options_lzma options;
	lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
	size_t size = 0;

	lzma_lzma_preset(&options, SECOND ? 4 : 2);
	options.dict_size = SIZE;
	workload_check(lzma_raw_buffer_encode(filters, NULL, (uint8_t *)text, SIZE, packed, &size,
					      SIZE) == LZMA_OK,
		       "encoding");
	return size;
}
