/* Finds the functions that .eh_frame and .debug_frame describe. */
#pragma once

#include "tools/unwind/image.h"
#include "tools/unwind/program.h"

struct fde {
	uint64_t start, end; /* inside one executable segment */
	struct cursor program;
	struct cie cie;
};

typedef void fde_sink(void *context, const struct fde *fde);

/* Passes each valid entry to `sink`, and steps over damage. The entries point into the file. */
void entries_read_eh_frame(const struct unwind_image *image, fde_sink *sink, void *context);

/*
 * Does the same for .debug_frame. If the section is compressed, the entries point into the memory
 * that is returned, which the caller frees when it has done with them.
 */
void *entries_read_debug_frame(const struct unwind_image *image, fde_sink *sink, void *context);
