/* NOTE_SYMBOLS: the functions of one image that a profile touches. */
#pragma once

#include "tools/report/symbols/image.h"

/* `count` functions follow, sorted by address, and then their names. */
struct note_symbols {
	struct build_id id;
	uint32_t count;
} PMCLOG_PACKED;

struct saved_function {
	uint64_t start; /* a link address */
	uint32_t size;
	uint32_t name; /* an offset into the names, of which the first is empty */
} PMCLOG_PACKED;

_Static_assert(sizeof(struct note_symbols) == 40, "note layout");

/* `functions` is a sorted array (array.h); repeats in it are saved once. */
void saved_write(const struct image *image, const struct symbol *functions, uint64_t tsc,
		 record_sink *sink, void *context);

/* Gives `image` the names in a payload that is followed by a NUL, if they are meant for it. */
void saved_read(struct image *image, const void *payload, size_t size);

/* The same two for NOTE_VARIABLES. */
void saved_write_variables(const struct image *image, const struct symbol *variables, uint64_t tsc,
			   record_sink *sink, void *context);
void saved_read_variables(struct image *image, const void *payload, size_t size);
