/* Indexes the variables that DWARF describes, to name their fields. */
#include <dwarf.h>
#include <string.h>

#include "tools/lib/array.h"
#include "tools/report/symbols/lines.h"
#include "tools/report/symbols/pointers.h"
#include "tools/report/symbols/types.h"
#include "tools/report/symbols/variables.h"

/* The variables of one compilation unit, or of a whole image. */
struct typed_scope {
	Dwarf *dwarf;             /* of a whole image */
	struct symbol *variables; /* each is one byte long; `owner` is an index into `types` */
	Dwarf_Die *types;
	Dwarf_Die *declarations; /* of variables that other units define */
};

/* Returns the link address of a variable that has a fixed one, or 0. */
static uint64_t address_of(Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr address;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
		return 0;
	if (steps->atom == DW_OP_addr)
		return steps->number;
	return steps->atom == DW_OP_addrx &&
			       dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
			       dwarf_formaddr(&indexed, &address) == 0
		       ? address
		       : 0;
}

static void index_variables(struct typed_scope *typed, Dwarf_Die *parent, int nesting)
{
	Dwarf_Die die, type;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		uint64_t address = tag == DW_TAG_variable ? address_of(&die) : 0;

		if (address && type_of(&die, &type)) {
			arrput(typed->variables, ((struct symbol){.start = address,
								  .end = address + 1,
								  .owner = arrlenu(typed->types)}));
			arrput(typed->types, type);
		}
		if (tag == DW_TAG_variable && !typed->dwarf &&
		    dwarf_hasattr(&die, DW_AT_declaration))
			arrput(typed->declarations, die);
		if (nesting < MAX_DWARF_NESTING &&
		    (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
		     tag == DW_TAG_lexical_block))
			index_variables(typed, &die, nesting + 1);
	}
}

static void index_image(struct typed_scope *typed, struct image *image)
{
	Elf *elf = image_elf(image);
	Dwarf_Die unit;

	typed->dwarf = dwarf_begin_elf(image->debug ?: elf, DWARF_C_READ, NULL);
	for (Dwarf_CU *at = NULL;
	     typed->dwarf && dwarf_get_units(typed->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
		index_variables(typed, &unit, 0);
}

/* Returns the variables of one unit or, given NULL, of the whole image. */
static const struct typed_scope *find_scope(struct typed_variables *index, struct image *image,
					    Dwarf_Die *unit)
{
	const void *key[] = {image, unit};
	uint32_t known = intern(&index->scope_keys, key, sizeof(key));

	if (known == arrlenu(index->scopes)) {
		struct typed_scope typed = {0};

		if (unit)
			index_variables(&typed, unit, 0);
		else
			index_image(&typed, image);
		symbols_sort(typed.variables);
		arrput(index->scopes, typed);
	}
	return &index->scopes[known];
}

static bool find_definition(const struct typed_scope *typed, uint64_t start, Dwarf_Die *type)
{
	const struct symbol *variable = symbols_find(typed->variables, start);

	if (variable)
		*type = typed->types[variable->owner];
	return variable;
}

/* A declaration may leave out the length of an array, and is then of no use. */
static bool find_declaration(const struct typed_scope *typed, const struct symbol *variable,
			     Dwarf_Die *type)
{
	ARRAY_FOREACH(declaration, typed->declarations) {
		Dwarf_Attribute linkage;
		const char *name =
			dwarf_formstring(dwarf_attr(declaration, DW_AT_linkage_name, &linkage))
				?: dwarf_diename(declaration);

		if (name && strcmp(name, variable->name) == 0)
			return type_of(declaration, type) &&
			       type_size(type) == variable->end - variable->start;
	}
	return false;
}

/* The unit of the code that uses a variable most often knows it, and one unit is quick to read. */
const char *variable_field(struct typed_variables *index, struct image *image, uint64_t start,
			   uint64_t offset, uint64_t user)
{
	const struct symbol *variable = image_variable(image, start, &(struct symbol){0});
	const struct typed_scope *near =
		find_scope(index, image, lines_unit(image_lines(image), user));
	Dwarf_Die type;

	if (find_definition(near, start, &type) ||
	    (variable && !variable->file && find_declaration(near, variable, &type)) ||
	    find_definition(find_scope(index, image, NULL), start, &type))
		return type_field(type, offset);
	return NULL;
}

const char *instruction_field(struct typed_variables *index, struct image *image, uint64_t address)
{
	uint64_t key[] = {(uintptr_t)image, address};
	uint32_t known = intern(&index->instruction_keys, key, sizeof(key));

	if (known == arrlenu(index->instruction_fields)) {
		Dwarf_Die *unit =
			image_elf_if_any(image) ? lines_unit(image_lines(image), address) : NULL;

		arrput(index->instruction_fields,
		       unit ? pointer_field(image->elf, unit, address) : NULL);
	}
	return index->instruction_fields[known];
}

void typed_variables_free(struct typed_variables *index)
{
	ARRAY_FOREACH(typed, index->scopes) {
		arrfree(typed->variables);
		arrfree(typed->types);
		arrfree(typed->declarations);
		dwarf_end(typed->dwarf);
	}
	arrfree(index->scopes);
	arrfree(index->instruction_fields);
	intern_free(&index->scope_keys);
	intern_free(&index->instruction_keys);
}
