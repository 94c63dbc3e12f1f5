/* The types that DWARF describes. */
#pragma once

#include <elfutils/libdw.h>

#include "common/base.h"

#define MAX_DWARF_NESTING 64 /* of entries and of types; a corrupt file could nest without end */

/* Finds an entry's type, less typedefs and qualifiers. */
bool type_of(Dwarf_Die *die, Dwarf_Die *type);

/* In bytes; 0 if unknown. */
uint64_t type_size(Dwarf_Die *type);

/* Returns interned text such as ".slots[2].count" for the byte at `offset`; empty for a scalar. */
const char *type_field(Dwarf_Die type, uint64_t offset);
