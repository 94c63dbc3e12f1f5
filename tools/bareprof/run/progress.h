/* Shows progress on standard error if that is a terminal, without mixing it into other text. */
#pragma once

#include "common/wire/wire.h"

/* Replaces the last progress line, unless the program's output has stopped in mid-line. */
PRINTF(1, 2) void progress_show(const char *format, ...);

/* The same for lines that each end in a newline: as many as fit on the screen. */
void progress_show_page(const char *text);

void progress_clear(void);

/* Call before a message of the stream is printed. It fits the receiver's on_message hook. */
void progress_make_way(void *unused, enum wire_channel channel, const void *data, size_t size);
