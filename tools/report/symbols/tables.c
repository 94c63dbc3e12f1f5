/* Functions and variables from .symtab and .dynsym. */
#include <string.h>

#include "tools/lib/array.h"
#include "tools/report/symbols/symbol.h"

struct table_symbol {
	struct symbol symbol;
	uint8_t info;
};

typedef bool symbol_test(const GElf_Sym *entry, const GElf_Shdr *home);

/* Assembly often leaves its functions without a type or a size. */
static bool is_function(const GElf_Sym *entry, const GElf_Shdr *home)
{
	int type = GELF_ST_TYPE(entry->st_info);

	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
	       home->sh_flags & SHF_EXECINSTR;
}

static bool is_variable(const GElf_Sym *entry, const GElf_Shdr *home)
{
	return GELF_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_size &&
	       home->sh_flags & SHF_ALLOC;
}

static void add_symbol(struct table_symbol **all, Elf *elf, const GElf_Sym *entry, size_t strings,
		       const char *file, symbol_test *is_wanted)
{
	GElf_Shdr home;

	if (!gelf_getshdr(elf_getscn(elf, entry->st_shndx), &home) || !is_wanted(entry, &home) ||
	    entry->st_value - home.sh_addr >= home.sh_size)
		return;
	struct table_symbol candidate = {
		.symbol.start = entry->st_value,
		.symbol.end = entry->st_size ? entry->st_value + entry->st_size
					     : home.sh_addr + home.sh_size,
		.symbol.name = elf_strptr(elf, strings, entry->st_name),
		.symbol.file = GELF_ST_BIND(entry->st_info) == STB_LOCAL ? file : NULL,
		.symbol.guessed = !entry->st_size,
		.info = entry->st_info,
	};
	if (candidate.symbol.name && *candidate.symbol.name)
		arrput(*all, candidate);
}

/* Linkers and Rust also make entries for units that are no source file. */
static const char *source_file(const char *name)
{
	return name && strchr(name, '.') && !strstr(name, "-cgu.") ? basename(name) : NULL;
}

/* The local symbols of each source file follow an entry that names it. */
static void add_tables(struct table_symbol **all, Elf *elf, uint32_t type, symbol_test *is_wanted)
{
	GElf_Shdr header;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		const char *file = NULL;

		for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
			if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
				file = source_file(elf_strptr(elf, header.sh_link, entry.st_name));
			add_symbol(all, elf, &entry, header.sh_link, file, is_wanted);
		}
	}
}

/* Ranks the aliases of a function. The lowest rank goes to the name that programmers use. */
static uint64_t rank(const struct table_symbol *candidate)
{
	const char *name = candidate->symbol.name;

	return (uint64_t)candidate->symbol.guessed << 63 |
	       (uint64_t)(GELF_ST_TYPE(candidate->info) == STT_NOTYPE) << 62 |
	       min_u64(strspn(name, "_"), UINT8_MAX) << 40 |
	       (uint64_t)(GELF_ST_BIND(candidate->info) == STB_LOCAL) << 39 | strcspn(name, "@");
}

static int by_start_and_rank(const void *left, const void *right)
{
	const struct table_symbol *a = left, *b = right;

	return compare_u64(a->symbol.start, b->symbol.start)
		       ?: compare_u64(rank(a), rank(b)) ?: strcmp(a->symbol.name, b->symbol.name);
}

/* Drops other names of a function, and labels inside one. */
static struct symbol *keep_functions(const struct table_symbol *all)
{
	struct symbol *symbols = NULL;

	ARRAY_FOREACH(next, all) {
		struct symbol *last = symbols ? &arrlast(symbols) : NULL;

		if (last && last->guessed && last->start < next->symbol.start)
			last->end = min_u64(last->end, next->symbol.start);
		if (!last || next->symbol.start >= last->end ||
		    (!next->symbol.guessed && next->symbol.start > last->start &&
		     next->symbol.end > last->end))
			arrput(symbols, next->symbol);
	}
	return symbols;
}

static struct symbol *read_tables(Elf *elf, Elf *debug, symbol_test *is_wanted)
{
	struct table_symbol *all = NULL;

	add_tables(&all, debug, SHT_SYMTAB, is_wanted);
	if (!all)
		add_tables(&all, elf, SHT_SYMTAB, is_wanted);
	add_tables(&all, elf, SHT_DYNSYM, is_wanted);
	ARRAY_SORT(all, by_start_and_rank);
	struct symbol *symbols = keep_functions(all);
	arrfree(all);
	return symbols;
}

struct symbol *symbols_from_tables(Elf *elf, Elf *debug)
{
	return read_tables(elf, debug, is_function);
}

struct symbol *symbols_of_data(Elf *elf, Elf *debug)
{
	return read_tables(elf, debug, is_variable);
}
