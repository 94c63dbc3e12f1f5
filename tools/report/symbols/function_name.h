/* The names of functions in reports: as short as they can be while different functions differ. */
#pragma once

#include "tools/report/symbols/image.h"

/* Compilers split and clone a function, as in parse.part.0. Its stem lacks that suffix. */
enum spelling {
	SPELLING_SHORT,
	SPELLING_FULL, /* with C++'s parameters and all template arguments */
	SPELLING_SHORT_STEM,
	SPELLING_FULL_STEM,
	SPELLING_SYMBOL, /* as the file spells it */
	SPELLINGS
};

/* All of its texts are interned (intern.h) and safe to show. */
struct function_name {
	const char *spellings[SPELLINGS];
	const char *clone; /* the suffix that the stem lacks; may be empty */
	const struct image *image;
	const char *file;        /* the source file of a static function, or NULL */
	uint64_t start;          /* 0 if it is inlined */
	const char *source_line; /* "file.c:12" if it stands for one line, or NULL */
	bool in_program;         /* the caller sets this; such a name never needs its image */
	bool is_old;             /* the caller sets this for the old side of a comparison */

	/* Set by function_names_distinguish. */
	const char *shown;
	bool shows_image;
	uint32_t ordinal; /* from 1, by address, among names that are otherwise equal */
};

struct function_name function_name_of(const struct image *image, struct symbol symbol);

/*
 * Sets `shown` in each of an array (array.h) of names, starting from the spelling `first`.
 * Functions that would share a name get their parameters, then their image, source file and
 * ordinal, as far as each of these differs. A name that needs an addition on one side of a
 * comparison gets it on both. The array is reordered.
 */
void function_names_distinguish(struct function_name **names, enum spelling first);

/* Whether `text` is a name that some report, with any options, may print for this function. */
bool function_name_matches(const struct function_name *name, const char *text);
