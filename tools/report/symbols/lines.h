/* Source lines and inlined calls, from DWARF. Only the units that are asked about are parsed. */
#pragma once

#include <elfutils/libdw.h>

#include "common/base.h"

struct source_frame {
	const char *inlined; /* the function, as the file spells it; NULL in the outermost frame */
	const char *file;    /* absolute where the compiler said; NULL if unknown */
	uint32_t line;
	const char *home; /* the file that defines `inlined` if it is static, without its folder */
};

struct lines;

/* NULL if the file has no debugging information. */
struct lines *lines_open(Elf *elf);
void lines_close(struct lines *lines);

/* Returns the compilation unit that has the code at a link address, or NULL. `lines` may be NULL.
 */
Dwarf_Die *lines_unit(struct lines *lines, uint64_t address);

/*
 * Appends to an array (array.h) the frames at a link address, innermost first; at least one.
 * Without `inlines` it is exactly one, with the line of the instruction itself. `lines` may be
 * NULL.
 */
void lines_find(struct lines *lines, uint64_t address, bool inlines, struct source_frame **frames);
