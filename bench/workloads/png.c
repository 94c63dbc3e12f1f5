/* stb's PNG encoder and decoder. They come as source, so they can be built with frame pointers. */
#include <stdlib.h>

#ifndef __clang_analyzer__ /* its findings in the library are not ours */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "bench/workloads/workload.h"

#define SIDE     160
#define CHANNELS 3

static void decode(void *sum, void *png, int size)
{
	int width, height, channels;
	stbi_uc *pixels = stbi_load_from_memory(png, size, &width, &height, &channels, 0);

	workload_check(pixels && width == SIDE, "decoding");
	*(uint64_t *)sum += (uint64_t)size;
	stbi_image_free(pixels);
}

uint64_t workload_round(void)
{
	static char pixels[SIDE * SIDE * CHANNELS];
	uint64_t sum = 0;

	workload_text(pixels, sizeof(pixels));
	workload_check(stbi_write_png_to_func(decode, &sum, SIDE, SIDE, CHANNELS, pixels, 0),
		       "encoding");
	return sum;
}
