/* Draws and erases progress text with ANSI escape sequences. */
#include "tools/bareprof/run/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE   "\033[K"
#define ERASE_BELOW  "\033[J"
#define WRAP_OFF     "\033[?7l"
#define WRAP_ON      "\033[?7h"
#define DEFAULT_ROWS 24

static bool shown, line_is_open;

/* How many lines may be shown; 0 where nothing should be, as in a background job. */
static int room(void)
{
	const char *terminal = getenv("TERM");
	struct winsize window;

	if (line_is_open || tcgetpgrp(STDERR_FILENO) != getpgrp() ||
	    (terminal && !strcmp(terminal, "dumb")) || ioctl(STDERR_FILENO, TIOCGWINSZ, &window))
		return 0;
	return (window.ws_row ? window.ws_row : DEFAULT_ROWS) - 1;
}

/* The cursor goes back to the start, so that any other text overwrites this. */
void progress_show_page(const char *text)
{
	int rows = room(), used = 0;

	if (!rows)
		return;
	fputs(WRAP_OFF, stderr);
	for (int length; *text && used < rows; text += length + !!text[length], used++) {
		length = (int)strcspn(text, "\n");
		fprintf(stderr, "%s%.*s" ERASE_LINE, used ? "\n" : "", length, text);
	}
	fputs(ERASE_BELOW WRAP_ON "\r", stderr);
	if (used > 1)
		fprintf(stderr, "\033[%dA", used - 1);
	shown = true;
}

void progress_show(const char *format, ...)
{
	char line[160];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	progress_show_page(line);
}

void progress_clear(void)
{
	if (shown)
		fputs(ERASE_BELOW, stderr);
	shown = false;
}

void progress_make_way(void *unused, enum wire_channel channel, const void *data, size_t size)
{
	(void)unused;
	if (channel == WIRE_FILE_DATA || channel == WIRE_FILE_HOLE)
		return;
	progress_clear();
	if (size && (channel == WIRE_STDERR || (channel == WIRE_STDOUT && isatty(STDOUT_FILENO))))
		line_is_open = ((const char *)data)[size - 1] != '\n';
}
