/* Text on the screen, for a machine that may have no serial port. One caller at a time. */
#pragma once

#include "common/base.h"

/* Boot only. Without one of these calls, nothing is shown. */
void screen_start_text(void);
void screen_start_graphics(uint64_t address, uint32_t pitch, uint32_t width, uint32_t height,
			   uint32_t bytes_per_pixel);

/* Handles '\n', '\r' and '\t'. Shows other control bytes, and those above ASCII, as '?'. */
void screen_write(const char *text, size_t size);

/* Makes what has been written appear. It can take a good part of a second. */
void screen_paint(void);

/* Writes and paints. */
void screen_print(const char *text);
