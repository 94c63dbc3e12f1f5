/* zlib's two checksums, Adler-32 and CRC-32. */
#include <zlib.h>

#include "bench/core/pair.h"

static char *text;

void pair_prepare(void)
{
	text = pair_text(256 * KIB);
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 150; i++) {
		sum = (SECOND ? crc32 : adler32)(sum, (Bytef *)text, 256 * KIB);
	}
	return sum;
}
