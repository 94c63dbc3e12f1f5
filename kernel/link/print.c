/* Formats a line, and passes it to the link or the screen. */
#include "kernel/link/print.h"
#include "drivers/screen/screen.h"
#include "kernel/link/link.h"

#define LINE_SIZE 1024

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
