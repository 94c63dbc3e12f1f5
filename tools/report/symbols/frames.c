/* Takes the ranges of functions from .eh_frame, which even a stripped file has. */
#include "tools/lib/array.h"
#include "tools/report/symbols/symbol.h"
#include "tools/unwind/entries.h"

static void add_range(void *context, const struct fde *fde)
{
	struct symbol **ranges = context;

	arrput(*ranges, ((struct symbol){.start = fde->start, .end = fde->end}));
}

struct symbol *symbols_from_frames(Elf *elf)
{
	struct unwind_image image;
	struct symbol *ranges = NULL;

	unwind_image_open(&image, elf);
	entries_read_eh_frame(&image, add_range, &ranges);
	symbols_sort(ranges);
	return ranges;
}
