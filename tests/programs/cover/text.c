/* stb's own sprintf. */
#ifndef __clang_analyzer__ /* its findings in the library are not ours */
#define STB_SPRINTF_IMPLEMENTATION
#endif
#include <stb/stb_sprintf.h>
#include <stdio.h>

int main(void)
{
	char line[256];

	for (int i = -3; i < 40; i += 7) {
		stbsp_snprintf(line, sizeof(line), "%5d %-8x %.3f %g %e %10.4s %c %lld %%", i,
			       i * 999, i / 7.0, i * 1e17, 1.0 / (i * i), "branches", 'a' + i % 3,
			       i * 77777777777LL);
		puts(line);
	}
	return 0;
}
