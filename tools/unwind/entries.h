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

/*
 * Passes each sound entry to `sink`, stepping over damage. The entries point into the file, or
 * into memory that is returned for the caller to free when it has done with them.
 */
void *entries_read(const struct unwind_image *image, fde_sink *sink, void *context);
