/* Compiles an ELF file's call-frame information into the table that the kernel's walk reads. */
#pragma once

#include <libelf.h>

#include "common/unwind_table.h"

/*
 * Returns a table of `*bytes` bytes, a multiple of 8, for the caller to free. It is sound whatever
 * the file holds: damage spoils only the rules that it touches, and code that nothing describes
 * gets UNWIND_UNKNOWN. Ends the process if memory is exhausted.
 */
struct unwind_table *unwind_compile(Elf *elf, size_t *bytes);
