#include "tools/bareprof/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\033[K"

static bool shown, line_is_open;

/* How much fits on a line; 0 where nothing should be shown, as in a background job. */
static int room(void)
{
	const char *terminal = getenv("TERM");
	struct winsize window;

	if (tcgetpgrp(STDERR_FILENO) != getpgrp() || (terminal && !strcmp(terminal, "dumb")) ||
	    ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
		return 0;
	return window.ws_col ? window.ws_col - 1 : 79;
}

void progress_show(const char *format, ...)
{
	char line[160];
	va_list arguments;
	int width = room();

	if (!width || line_is_open)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	fprintf(stderr, "%.*s" ERASE_LINE "\r", width, line);
	shown = true;
}

void progress_clear(void)
{
	if (shown)
		fputs(ERASE_LINE, stderr);
	shown = false;
}

void progress_make_way(enum wire_channel channel, const void *data, size_t size)
{
	if (channel == WIRE_FILE_DATA)
		return;
	progress_clear();
	if (size && (channel == WIRE_STDERR || (channel == WIRE_STDOUT && isatty(STDOUT_FILENO))))
		line_is_open = ((const char *)data)[size - 1] != '\n';
}
