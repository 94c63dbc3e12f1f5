/* Instructions as text, in Intel's syntax. */
#pragma once

#include "tools/report/symbols/image.h"

struct listed_instruction {
	uint64_t address;
	size_t size;
	const char *text; /* interned; names the target of a jump or call that leaves the range */
};

/* An array (array.h) that covers the link addresses; NULL if the file lacks those bytes. */
struct listed_instruction *disassemble(struct image *image, uint64_t start, uint64_t end);
