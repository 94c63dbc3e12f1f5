#include "kernel/link/print.h"
#include "drivers/screen/screen.h"
#include "kernel/link/link.h"

#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOFLOAT
#define double uint64_t /* it names the type to skip a %f, which needs vector registers */
#include <stb/stb_sprintf.h>
#undef double

#define LINE_SIZE 1024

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

static void send(enum wire_channel channel, const char *pattern, va_list arguments)
{
	char line[LINE_SIZE];

	link_send(channel, line, format_list(line, sizeof(line), pattern, arguments));
}

void notice(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	send(WIRE_NOTICE, pattern, arguments);
	va_end(arguments);
}

void print_on_screen(const char *pattern, ...)
{
	char line[LINE_SIZE];
	va_list arguments;

	va_start(arguments, pattern);
	format_list(line, sizeof(line), pattern, arguments);
	va_end(arguments);
	link_open();
	screen_print(line);
	link_close();
}

void print(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	send(WIRE_STDOUT, pattern, arguments);
	va_end(arguments);
}
