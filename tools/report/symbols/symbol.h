/* The functions of an ELF file, as sorted arrays (array.h) of ranges of link addresses. */
#pragma once

#include <gelf.h>
#include <stdio.h>

#include "common/base.h"

struct symbol {
	uint64_t start, end;
	const char *name; /* as the file spells it; NULL if it has none */
	const char *file; /* the source file of a static function, without its folder, or NULL */
	union {
		bool guessed; /* the file gives no size, so `end` is where the next thing starts */
		uint64_t owner; /* in lines.c: the index of what has this range */
	};
};

/* Counts the items whose `key` is at most `address`, in an array that is sorted by that field. */
#define COUNT_UP_TO(array, key, address) \
	((array) ? count_up_to(&(array)->key, arrlenu(array), sizeof(*(array)) / 8, address) : 0)
size_t count_up_to(const uint64_t *keys, size_t count, size_t stride, uint64_t address);

void symbols_sort(struct symbol *symbols);

/* The last symbol that starts at or before `address`, if it also covers it; else NULL. */
const struct symbol *symbols_find(const struct symbol *symbols, uint64_t address);

/* Narrows `gap`, which holds `address`, to lie between the symbols before and after it. */
void symbols_narrow(const struct symbol *symbols, uint64_t address, struct symbol *gap);

/* From the symbol tables, one name for each function. `debug` may be NULL. */
struct symbol *symbols_from_tables(Elf *elf, Elf *debug);

/* The same for variables that have a size. */
struct symbol *symbols_of_data(Elf *elf, Elf *debug);

/* The stubs of the procedure linkage table, each as NAME@plt. */
struct symbol *symbols_from_plt(Elf *elf);

/* The ranges that .eh_frame describes, which survive stripping. */
struct symbol *symbols_from_frames(Elf *elf);

/* Splits `gap` into functions, and adds them. The first gets the gap's name, if it has one. */
void symbols_add_pieces(struct symbol **pieces, Elf *elf, struct symbol gap);

/* From a /tmp/perf-PID.map. */
struct symbol *symbols_from_map(FILE *map);

/* An interned name, demangled and safe to show. Unless `full`, C++ types are left out or cut. */
const char *symbol_display_name(const char *name, bool full);
