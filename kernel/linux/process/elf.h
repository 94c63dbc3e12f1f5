/* The headers of an executable or a library, and putting one into memory. */
#pragma once

#include <elf.h>

#include "kernel/linux/files/node.h"
#include "kernel/linux/memory/vm.h"

#define ELF_MAX_SEGMENTS 64

struct elf {
	struct node *node;
	Elf64_Ehdr header;
	Elf64_Phdr segments[ELF_MAX_SEGMENTS];
	uint64_t low, high; /* the link addresses that it loads at, in whole pages */
	uint64_t alignment;
	uint64_t bias; /* added to link addresses; for the caller to set */
};

#define FOR_EACH_SEGMENT(segment, elf)                      \
	for (const Elf64_Phdr *(segment) = (elf)->segments; \
	     (segment) < (elf)->segments + (elf)->header.e_phnum; (segment)++)

/* Returns -ENOEXEC unless the file is a valid x86-64 ELF file that contains code. */
long elf_read(struct elf *elf, struct node *node);

/* These return the first segment of a type, or the first with code, or else NULL. */
const Elf64_Phdr *elf_segment(const struct elf *elf, uint32_t type);
const Elf64_Phdr *elf_first_code(const struct elf *elf);

/* Describes the mapping for the part of a segment that comes from the file. */
struct area elf_area(const struct elf *elf, const Elf64_Phdr *segment);

/* Maps every segment into the current process. */
void elf_load(const struct elf *elf);

/* Returns the address of the program headers in memory, or 0 if they are not mapped. */
uint64_t elf_headers_address(const struct elf *elf);
