#include "kernel/core/format.h"

#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOFLOAT
#define double uint64_t /* it names the type to skip a %f, which needs vector registers */
#include <stb/stb_sprintf.h>
#undef double

size_t format_list(char *buffer, size_t size, const char *pattern, va_list arguments)
{
	if (!size)
		return 0;
	return min_u64((size_t)stbsp_vsnprintf(buffer, (int)size, pattern, arguments), size - 1);
}

size_t format(char *buffer, size_t size, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	size = format_list(buffer, size, pattern, arguments);
	va_end(arguments);
	return size;
}
