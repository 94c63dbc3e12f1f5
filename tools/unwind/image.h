/* The parts of an ELF file that the compiler of unwind tables reads. Nothing in it is trusted. */
#pragma once

#include <gelf.h>

#include "tools/unwind/cursor.h"

#define IMAGE_MAX_SEGMENTS 16

struct unwind_image {
	Elf *elf;
	struct cursor file;
	bool is_x86_64; /* a FreeBSD profile may name the files of another architecture */
	GElf_Phdr segments[IMAGE_MAX_SEGMENTS]; /* loadable, and wholly in the file */
	size_t segment_count;
	uint64_t code_start, code_end;
	uint64_t entry;        /* 0 for a library */
	uint64_t frame_header; /* the address of .eh_frame_hdr, or 0 */
};

void unwind_image_open(struct unwind_image *image, Elf *elf);

/* From a link address to the end of its segment, which must have all of `flags`; else empty. */
struct cursor unwind_image_at(const struct unwind_image *image, uint64_t address, uint32_t flags);

/* The contents of a section, or an empty cursor if there is none of that name. */
struct cursor unwind_image_section(const struct unwind_image *image, const char *name,
				   GElf_Shdr *header);

struct seed {
	uint64_t start, size; /* of a function; the size is 0 if unknown */
	bool is_cold;         /* a .cold part, entered with a frame already on the stack */
};

typedef void seed_sink(void *context, struct seed seed);

/* Passes on the functions that symbols and the lists of constructors name, some more than once. */
void unwind_image_functions(const struct unwind_image *image, seed_sink *sink, void *context);
