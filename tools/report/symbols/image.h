/* A program, library or kernel that a profile names. Its files are opened only when needed. */
#pragma once

#include <string.h>

#include "tools/lib/binary.h"
#include "tools/report/symbols/lines.h"
#include "tools/report/symbols/symbol.h"

/* An array that is built on first use. */
struct lazy_symbols {
	bool built;
	struct symbol *symbols;
};

struct image {
	const char *path;         /* as logged; NULL for addresses in no file */
	const char *label, *name; /* the path and its last part, safe to show */
	struct build_id id;       /* empty if the log does not say */
	const char *root;         /* a folder to look in first, or NULL */
	bool quiet;               /* a missing file is not worth a message */
	const char *found;        /* the absolute path of the file, once it is open */

	/* Private. */
	bool opened, lines_opened;
	const char *problem;
	Elf *elf, *debug;
	struct lines *lines;
	struct symbol *saved;  /* from the profile itself */
	struct symbol *pieces; /* functions that symbols_add_pieces has found so far */
	struct lazy_symbols tables, stubs, frames, variables;
	struct symbol *saved_variables;
};

/* A process's JIT-compiled code is an image that has no path, and the pid as its build ID. */
static inline struct build_id generated_code_id(uint32_t pid)
{
	struct build_id id = {.size = sizeof(pid)};

	memcpy(id.bytes, &pid, sizeof(pid));
	return id;
}

struct image *image_new(const char *path, struct build_id id, const char *root);
void image_free(struct image *image);

/* Returns the file, or NULL if it is missing or its build ID differs. Says why, once. */
Elf *image_elf(struct image *image);

/* Does the same, but prints no message. */
Elf *image_elf_if_any(struct image *image);

/* Returns the line tables of the file or its debug file, or NULL. Reports a missing file. */
struct lines *image_lines(struct image *image);

/* Every named function of the file, as a sorted array (array.h). */
const struct symbol *image_functions(struct image *image);

/* Returns the function at a link address. It may be an unnamed range, or at worst one byte. */
struct symbol image_function(struct image *image, uint64_t address);

/* Its interned name for display: demangled, or like "busybox+0x4a2f0". */
const char *image_function_name(const struct image *image, struct symbol function);
