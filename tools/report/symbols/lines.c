/* Looks up source lines and inlined calls with libdw. */
#include "tools/report/symbols/lines.h"

#include <dwarf.h>
#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"
#include "tools/report/symbols/symbol.h"

#define MAX_NESTING 200 /* of debugging entries; a corrupt file could nest without end */

struct unit {
	Dwarf_Die die;
	bool indexed;
	struct symbol *functions; /* each `owner` is an index into `entries` */
	Dwarf_Die *entries;
};

struct lines {
	Dwarf *dwarf;
	struct unit *units;
	struct symbol *ranges; /* each `owner` is an index into `units` */
};

/* Code that the linker dropped is left at address 0. */
static bool add_ranges(struct symbol **ranges, Dwarf_Die *die, size_t index)
{
	struct symbol range = {.owner = index};
	size_t before = arrlenu(*ranges);
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
		if (range.start && range.start < range.end)
			arrput(*ranges, range);
	return arrlenu(*ranges) > before;
}

/* Indexes the units by address. .debug_aranges is such an index, but clang leaves it out. */
struct lines *lines_open(Elf *elf)
{
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	struct unit unit = {0};

	if (!dwarf)
		return NULL;
	struct lines *lines = allocate(1, sizeof(*lines));
	lines->dwarf = dwarf;
	for (Dwarf_CU *at = NULL;
	     dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit.die, NULL) == 0;)
		if (add_ranges(&lines->ranges, &unit.die, arrlenu(lines->units)))
			arrput(lines->units, unit);
	symbols_sort(lines->ranges);
	if (lines->ranges)
		return lines;
	lines_close(lines);
	return NULL;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	ARRAY_FOREACH(unit, lines->units) {
		arrfree(unit->functions);
		arrfree(unit->entries);
	}
	arrfree(lines->units);
	arrfree(lines->ranges);
	dwarf_end(lines->dwarf);
	free(lines);
}

static void index_functions(struct unit *unit, Dwarf_Die *parent, int nesting)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    add_ranges(&unit->functions, &die, arrlenu(unit->entries)))
			arrput(unit->entries, die);
		if (tag != DW_TAG_inlined_subroutine && nesting < MAX_NESTING)
			index_functions(unit, &die, nesting + 1);
	}
}

static bool find_function(struct unit *unit, uint64_t address, Dwarf_Die *function)
{
	if (!unit->indexed) {
		Dwarf_Die split = {0};

		dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
		index_functions(unit, split.addr ? &split : &unit->die, 0);
		symbols_sort(unit->functions);
		unit->indexed = true;
	}
	const struct symbol *found = symbols_find(unit->functions, address);
	if (found)
		*function = unit->entries[found->owner];
	return found;
}

static const char *whole_path(struct unit *unit, const char *path)
{
	Dwarf_Attribute attribute;

	if (!path || *path == '/')
		return path;
	const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	return folder && *folder == '/' ? intern_format("%s/%s", folder, path) : path;
}

static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute))
		       ?: dwarf_diename(die) ?: "[inlined]";
}

static const char *static_home(Dwarf_Die *die)
{
	const char *path =
		dwarf_hasattr_integrate(die, DW_AT_external) ? NULL : dwarf_decl_file(die);

	return path ? basename(path) : NULL;
}

static struct source_frame call_site(struct unit *unit, Dwarf_Die *call)
{
	struct source_frame frame = {0};
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
		frame.line = (uint32_t)number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
		frame.file = whole_path(unit, dwarf_filesrc(files, number, NULL, NULL));
	return frame;
}

/* Names the last frame after the innermost call inlined in `scope`, adds its caller, and so on. */
static void add_callers(struct unit *unit, Dwarf_Die *scope, uint64_t address, int nesting,
			struct source_frame **frames)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
		    dwarf_haspc(&die, address) != 1)
			continue;
		if (nesting < MAX_NESTING)
			add_callers(unit, &die, address, nesting + 1, frames);
		if (tag == DW_TAG_inlined_subroutine) {
			arrlast(*frames).inlined = function_name(&die);
			arrlast(*frames).home = static_home(&die);
			arrput(*frames, call_site(unit, &die));
		}
		return;
	}
}

static struct unit *find_unit(struct lines *lines, uint64_t address)
{
	const struct symbol *range = lines ? symbols_find(lines->ranges, address) : NULL;

	return range ? &lines->units[range->owner] : NULL;
}

Dwarf_Die *lines_unit(struct lines *lines, uint64_t address)
{
	struct unit *unit = find_unit(lines, address);

	return unit ? &unit->die : NULL;
}

void lines_find(struct lines *lines, uint64_t address, bool inlines, struct source_frame **frames)
{
	struct unit *unit = find_unit(lines, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	struct source_frame frame = {0};
	Dwarf_Die function;
	int line;

	if (row && dwarf_lineno(row, &line) == 0) {
		frame.file = whole_path(unit, dwarf_linesrc(row, NULL, NULL));
		frame.line = (uint32_t)line;
	}
	arrput(*frames, frame);
	if (unit && inlines && find_function(unit, address, &function))
		add_callers(unit, &function, address, 0, frames);
}
