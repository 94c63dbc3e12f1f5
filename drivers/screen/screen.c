/* Video memory is slow, so text is laid out here, and only the cells that changed are painted. */
#include <string.h>

#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "drivers/screen/font.h"
#include "drivers/screen/screen.h"

#define MAX_COLUMNS    160
#define MAX_ROWS       80
#define VGA_TEXT       0xb8000
#define VGA_COLUMNS    80
#define VGA_ROWS       25
#define CRTC_INDEX     0x3d4
#define CRTC_DATA      0x3d5
#define CURSOR_START   0x0a
#define CURSOR_DISABLE 0x20
#define GREY_ON_BLACK  0x0700
#define CELL_WIDTH     (FONT_WIDTH + 1)
#define CELL_HEIGHT    (FONT_HEIGHT + 2)
#define INDENT         4
#define LONGEST_WORD   32
#define WIDE_ENOUGH    100 /* columns; the letters are enlarged as long as this many fit */

static struct {
	volatile uint8_t *pixels; /* NULL in text mode */
	uint32_t pitch, bytes_per_pixel, scale;
	uint32_t columns, rows, column, row;
	char cells[MAX_ROWS][MAX_COLUMNS], painted[MAX_ROWS][MAX_COLUMNS];
} screen;

/* All ones is white and all zeros black, whatever the order of the colours. */
static void draw_glyph(uint32_t row, uint32_t column, char c)
{
	uint32_t scale = screen.scale, size = screen.bytes_per_pixel;

	for (uint32_t y = 0; y < FONT_HEIGHT * scale; y++) {
		volatile uint8_t *line = screen.pixels +
					 (size_t)(row * CELL_HEIGHT * scale + y) * screen.pitch +
					 (size_t)column * CELL_WIDTH * scale * size;

		for (uint32_t x = 0; x < FONT_WIDTH * scale; x++) {
			uint32_t colour = font_has_dot(c, x / scale, y / scale) ? UINT32_MAX : 0;

			if (size == sizeof(colour))
				((volatile uint32_t *)line)[x] = colour;
			else
				for (uint32_t byte = 0; byte < size; byte++)
					line[x * size + byte] = (uint8_t)colour;
		}
	}
}

static void draw(uint32_t row, uint32_t column, char c)
{
	screen.painted[row][column] = c;
	if (screen.pixels)
		draw_glyph(row, column, c);
	else
		((volatile uint16_t *)to_virtual(VGA_TEXT))[row * VGA_COLUMNS + column] =
			(uint16_t)(GREY_ON_BLACK | (uint8_t)c);
}

void screen_paint(void)
{
	for (uint32_t row = 0; row < screen.rows; row++)
		for (uint32_t column = 0; column < screen.columns; column++)
			if (screen.cells[row][column] != screen.painted[row][column])
				draw(row, column, screen.cells[row][column]);
}

void screen_start_text(void)
{
	out8(CRTC_INDEX, CURSOR_START);
	out8(CRTC_DATA, CURSOR_DISABLE);
	screen.columns = VGA_COLUMNS;
	screen.rows = VGA_ROWS;
	memset(screen.cells, ' ', sizeof(screen.cells));
}

void screen_start_graphics(uint64_t address, uint32_t pitch, uint32_t width, uint32_t height,
			   uint32_t bytes_per_pixel)
{
	screen.scale = (uint32_t)max_u64(width / (WIDE_ENOUGH * CELL_WIDTH), 1);
	screen.pixels = paging_map_device(address, (uint64_t)pitch * height);
	screen.pitch = pitch;
	screen.bytes_per_pixel = bytes_per_pixel;
	screen.columns = (uint32_t)min_u64(width / (CELL_WIDTH * screen.scale), MAX_COLUMNS);
	screen.rows = (uint32_t)min_u64(height / (CELL_HEIGHT * screen.scale), MAX_ROWS);
	memset((void *)screen.pixels, 0, (size_t)pitch * height);
	memset(screen.cells, ' ', sizeof(screen.cells));
	memset(screen.painted, ' ', sizeof(screen.painted));
}

/* Pixels scroll a third of the screen at a time, so that most lines cost no repainting. */
static void new_line(void)
{
	size_t lines = screen.pixels ? screen.rows / 3 + 1 : 1;

	screen.column = 0;
	if (++screen.row < screen.rows)
		return;
	screen.row -= (uint32_t)lines;
	memmove(screen.cells, screen.cells[lines], screen.row * sizeof(screen.cells[0]));
	memset(screen.cells[screen.row], ' ', lines * sizeof(screen.cells[0]));
}

/* Continues on a new, indented line, and moves the unfinished word there unless it is very long. */
static void wrap(bool in_word)
{
	char *end = screen.cells[screen.row] + screen.columns, word[LONGEST_WORD];
	uint32_t length = 0, limit = (uint32_t)min_u64(LONGEST_WORD, screen.columns / 2);

	while (in_word && length < limit && *(end - length - 1) != ' ')
		length++;
	if (length == limit)
		length = 0;
	memcpy(word, end - length, length);
	memset(end - length, ' ', length);
	new_line();
	memcpy(screen.cells[screen.row] + INDENT, word, length);
	screen.column = INDENT + length;
}

static void put(char c)
{
	bool wraps = c != '\n' && c != '\r' && screen.column >= screen.columns;

	if (wraps)
		wrap(c != ' ');
	if (c == '\r')
		screen.column = 0;
	else if (c == '\t')
		screen.column = (uint32_t)align_up(screen.column + 1, 8);
	else if (c == '\n')
		new_line();
	else if (c != ' ' || !wraps)
		screen.cells[screen.row][screen.column++] = (char)(c >= ' ' && c <= '~' ? c : '?');
}

void screen_write(const char *text, size_t size)
{
	for (size_t i = 0; screen.rows && screen.columns && i < size; i++)
		put(text[i]);
}

void screen_print(const char *text)
{
	screen_write(text, strlen(text));
	screen_paint();
}
