/* stb writes a small picture as PNG and reads it back, and fails to read the parts of a JPEG. */
#ifndef __clang_analyzer__ /* its findings in the library are not ours */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#define SIDE 8

static void decode(void *context, void *bytes, int size)
{
	int width = 0, height = 0, channels = 0;

	stbi_image_free(stbi_load_from_memory(bytes, size, &width, &height, &channels, 4));
	*(int *)context += width;
}

int main(void)
{
	unsigned char pixels[SIDE * SIDE * 3];
	int widths = 0;

	for (size_t i = 0; i < sizeof(pixels); i++)
		pixels[i] = (unsigned char)(i * i / 7);
	stbi_write_png_to_func(decode, &widths, SIDE, SIDE, 3, pixels, 0);
	stbi_write_jpg_to_func(decode, &widths, SIDE, SIDE, 3, pixels, 80);
	return widths != SIDE;
}
