/* Finds the variable at a data address of an image. */
#include "tools/report/symbols/variables.h"

#include "tools/lib/array.h"

/* Adds the parts of [start, end) that none of the sorted `named` covers. */
static void add_gaps(struct symbol **all, const struct symbol *named, struct symbol section)
{
	struct symbol gap = section;

	ARRAY_FOREACH(variable, named) {
		if (variable->end <= section.start || variable->start >= section.end)
			continue;
		gap.end = variable->start;
		if (gap.start < gap.end)
			arrput(*all, gap);
		gap.start = variable->end;
	}
	gap.end = section.end;
	if (gap.start < gap.end)
		arrput(*all, gap);
}

/* Each thread has its own copy of a thread-local section, which lies elsewhere. */
static struct symbol *list_variables(Elf *elf, Elf *debug)
{
	struct symbol *named = symbols_of_data(elf, debug), *all = NULL;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
			add_gaps(&all, named,
				 (struct symbol){.start = header.sh_addr,
						 .end = header.sh_addr + header.sh_size,
						 .name = elf_strptr(elf, names, header.sh_name)
								 ?: "."});
	ARRAY_FOREACH(variable, named)
		arrput(all, *variable);
	arrfree(named);
	symbols_sort(all);
	return all;
}

static const struct symbol *find_and_narrow(const struct symbol *symbols, uint64_t address,
					    struct symbol *span)
{
	const struct symbol *found = symbols_find(symbols, address);

	symbols_narrow(symbols, address, span);
	if (found)
		span->end = min_u64(span->end, found->end);
	return found;
}

const struct symbol *image_variable(struct image *image, uint64_t address, struct symbol *span)
{
	const struct symbol *saved = find_and_narrow(image->saved_variables, address, span);

	if (saved)
		return saved->name ? saved : NULL;
	if (!image->variables.built)
		image->variables = (struct lazy_symbols){
			true,
			image_elf_if_any(image) ? list_variables(image->elf, image->debug) : NULL};
	return find_and_narrow(image->variables.symbols, address, span);
}
