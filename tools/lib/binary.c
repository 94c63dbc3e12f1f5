/* Reads ELF files through libelf. */
#include "tools/lib/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tools/lib/claims.h"

Elf *binary_open(const char *path)
{
	/* A path from a profile may name a pipe, and opening that must not wait. */
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (file < 0)
		return NULL;
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	bool usable = elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;
	close(file);
	if (usable) {
		claim_input(path);
		return elf;
	}
	elf_end(elf);
	errno = ENOEXEC;
	return NULL;
}

void binary_close(Elf *elf)
{
	elf_end(elf);
}

struct build_id binary_build_id(Elf *elf)
{
	struct build_id id = {0};
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
	XXH128_hash_t hash;

	if (size <= 0) {
		size_t file_size = 0;
		const char *file = elf_rawfile(elf, &file_size);

		hash = XXH3_128bits(file ? file : "", file ? file_size : 0);
		bytes = &hash;
		size = sizeof(hash);
	}
	id.size = (uint32_t)min_u64((size_t)size, sizeof(id.bytes));
	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool binary_has_build_id(Elf *elf)
{
	const void *bytes;

	return dwelf_elf_gnu_build_id(elf, &bytes) > 0;
}

Elf_Scn *binary_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
			continue;
		const char *found = elf_strptr(elf, names, header->sh_name);
		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

const uint8_t *binary_bytes(Elf *elf, uint64_t address, uint64_t size)
{
	size_t file_size = 0;
	const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || segment.p_offset > file_size)
			continue;
		uint64_t present = min_u64(segment.p_filesz, file_size - segment.p_offset);
		if (offset < present && size <= present - offset)
			return file + segment.p_offset + offset;
	}
	return NULL;
}

void build_id_text(const struct build_id *id, char text[2 * NOTE_MAX_BUILD_ID + 1])
{
	*text = '\0';
	for (uint32_t i = 0; i < id->size; i++)
		sprintf(text + 2 * i, "%02x", id->bytes[i]);
}
