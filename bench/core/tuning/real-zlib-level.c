/* zlib's compression at levels 1 and 6. */
#include <zlib.h>

#include "bench/core/pair.h"

#define SIZE (512 * KIB)

static char *text;

void pair_prepare(void)
{
	text = pair_text(SIZE);
}

uint64_t workload_round(void)
{
	static unsigned char packed[SIZE];
	uLongf size = SIZE;

	workload_check(compress2(packed, &size, (Bytef *)text, SIZE, SECOND ? 6 : 1) == Z_OK,
		       "compress");
	return size;
}
