/* An ELF file on the host, and what identifies its contents. */
#pragma once

#include <gelf.h>

#include "common/note.h"

struct build_id {
	uint32_t size;
	uint8_t bytes[NOTE_MAX_BUILD_ID]; /* zero past `size` */
};

/* Maps a file of any class and machine. On failure, NULL and errno: ENOEXEC if it is not ELF. */
Elf *binary_open(const char *path);
void binary_close(Elf *elf);

/* The GNU build ID, or for a file without one a 128-bit hash of its bytes. */
struct build_id binary_build_id(Elf *elf);
bool binary_has_build_id(Elf *elf);

/* The section with this name and contents, or NULL. Fills `header`. */
Elf_Scn *binary_section(Elf *elf, const char *name, GElf_Shdr *header);

/* The `size` bytes that are loaded at a link address, or NULL if the file lacks them. */
const uint8_t *binary_bytes(Elf *elf, uint64_t address, uint64_t size);

/* The ID in hexadecimal. */
void build_id_text(const struct build_id *id, char text[2 * NOTE_MAX_BUILD_ID + 1]);
