/* One line of progress on standard error, where that is a terminal, kept out of other text. */
#pragma once

#include "common/wire.h"

/* Shows the line in place of the last one, unless the program's output has left a line open. */
PRINTF(1, 2) void progress_show(const char *format, ...);

void progress_clear(void);

/* Call before a message of the stream is printed. */
void progress_make_way(enum wire_channel channel, const void *data, size_t size);
