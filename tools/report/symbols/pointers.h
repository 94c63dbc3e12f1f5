/* Names what an instruction reads or writes, where no variable lies at the data's address. */
#pragma once

#include <elfutils/libdw.h>

#include "common/base.h"

/*
 * Returns interned text such as "queue->head" for the instruction at a link address. That needs
 * an operand of a register plus a constant, and a pointer that DWARF places in that register.
 * Otherwise it returns NULL. `unit` is the instruction's compilation unit.
 */
const char *pointer_field(Elf *elf, Dwarf_Die *unit, uint64_t address);
