/* Names for the stubs of the procedure linkage table, from the slots that they jump through. */
#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/binary.h"
#include "tools/lib/intern.h"
#include "tools/report/symbols/symbol.h"

#define STUB_STEP 8 /* stubs are this long, or twice that */
#define JUMP_SIZE 6 /* jmp *displacement(%rip) */

static const char *target_name(Elf *elf, const GElf_Rela *relocation, size_t table,
			       struct symbol **functions)
{
	GElf_Shdr header;
	GElf_Sym entry;

	if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
		/* The function is chosen at load time, by a resolver that bears its name. */
		if (!*functions)
			*functions = symbols_from_tables(elf, NULL);
		const struct symbol *found =
			symbols_find(*functions, (uint64_t)relocation->r_addend);
		return found && found->start == (uint64_t)relocation->r_addend ? found->name : NULL;
	}
	Elf_Scn *section = elf_getscn(elf, table);
	Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
	if (!data || !gelf_getsym(data, (int)GELF_R_SYM(relocation->r_info), &entry))
		return NULL;
	return elf_strptr(elf, header.sh_link, entry.st_name);
}

static bool fills_slot(const GElf_Rela *relocation)
{
	uint64_t type = GELF_R_TYPE(relocation->r_info);

	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
	       type == R_X86_64_IRELATIVE;
}

/* The slots of the global offset table, named by what the loader puts in them. */
static struct symbol *find_slots(Elf *elf)
{
	struct symbol *slots = NULL, *functions = NULL;
	GElf_Shdr header;
	GElf_Rela relocation;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
			struct symbol slot = {.start = relocation.r_offset,
					      .end = relocation.r_offset + 1};

			if (fills_slot(&relocation))
				slot.name =
					target_name(elf, &relocation, header.sh_link, &functions);
			if (slot.name && *slot.name)
				arrput(slots, slot);
		}
	}
	arrfree(functions);
	symbols_sort(slots);
	return slots;
}

/* The slot that code at `address` jumps through, or 0 if no stub starts there. */
static uint64_t slot_of(const uint8_t *code, size_t size, uint64_t address)
{
	static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, jump[] = {0xff, 0x25},
			     bnd = 0xf2;
	size_t at = memcmp(code, endbr64, sizeof(endbr64)) ? 0 : sizeof(endbr64);
	int32_t displacement;

	at += code[at] == bnd;
	if (at + JUMP_SIZE > size || memcmp(code + at, jump, sizeof(jump)) != 0)
		return 0;
	memcpy(&displacement, code + at + sizeof(jump), sizeof(displacement));
	return address + at + JUMP_SIZE + (uint64_t)displacement;
}

static void add_stubs(struct symbol **stubs, Elf *elf, const char *name, const struct symbol *slots)
{
	GElf_Shdr header;
	const uint8_t *code = binary_section(elf, name, &header)
				      ? binary_bytes(elf, header.sh_addr, header.sh_size)
				      : NULL;

	for (uint64_t at = 0; code && at + STUB_STEP <= header.sh_size; at += STUB_STEP) {
		uint64_t start = header.sh_addr + at, rest = header.sh_size - at;
		const struct symbol *slot = symbols_find(slots, slot_of(code + at, rest, start));

		if (!slot)
			continue;
		bool is_short = rest < 2 * STUB_STEP ||
				slot_of(code + at + STUB_STEP, rest - STUB_STEP, start);
		struct symbol stub = {.start = start,
				      .end = start + (is_short ? STUB_STEP : 2 * STUB_STEP)};
		stub.name = intern_format("%.*s@plt", (int)strcspn(slot->name, "@"), slot->name);
		arrput(*stubs, stub);
	}
}

struct symbol *symbols_from_plt(Elf *elf)
{
	static const char *const sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
	struct symbol *slots = find_slots(elf), *stubs = NULL;

	for (size_t i = 0; i < COUNT_OF(sections); i++)
		add_stubs(&stubs, elf, sections[i], slots);
	arrfree(slots);
	symbols_sort(stubs);
	return stubs;
}
