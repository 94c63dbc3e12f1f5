/* What an ELF file asks of the dynamic loader, read from its program headers. */
#pragma once

#include <gelf.h>

#include "common/base.h"

/* The strings lie in the mapped file; each may be NULL. */
struct linking {
	const char *interpreter, *soname, *rpath, *runpath;
	const char **needed; /* an array of array.h, for the caller to free */
	bool unwinds;        /* it calls a function for which the C library loads libgcc_s */
	bool checks_leaks;   /* it holds LeakSanitizer */
};

/* Whether this is an x86-64 executable or shared library. */
bool elf_is_loadable(Elf *elf);

/* Whatever is damaged is left out. */
struct linking linking_read(Elf *elf);
