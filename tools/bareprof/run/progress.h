/* Progress on standard error, where that is a terminal, kept out of other text. */
#pragma once

#include "common/wire/wire.h"

/* Shows the line in place of the last one, unless the program's output has left a line open. */
PRINTF(1, 2) void progress_show(const char *format, ...);

/* The same for lines that each end in a newline: as many as fit on the screen. */
void progress_show_page(const char *text);

void progress_clear(void);

/* Call before a message of the stream is printed. */
void progress_make_way(enum wire_channel channel, const void *data, size_t size);
