/* Names the field at an offset in a variable, from the variable's type in DWARF. */
#include <dwarf.h>
#include <inttypes.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"
#include "tools/report/symbols/variables.h"

#define MAX_NESTING 64 /* of entries and of types; a corrupt file could nest without end */

struct typed_image {
	struct image *image;
	Dwarf *dwarf;
	struct symbol *variables; /* each is one byte long; `owner` is an index into `types` */
	Dwarf_Die *types;
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number
										: otherwise;
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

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

static void index_variables(struct typed_image *typed, Dwarf_Die *parent, int nesting)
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
		if (nesting < MAX_NESTING && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
					      tag == DW_TAG_lexical_block))
			index_variables(typed, &die, nesting + 1);
	}
}

static const struct typed_image *find_typed(struct typed_variables *index, struct image *image)
{
	struct typed_image typed = {.image = image};
	Dwarf_Die unit;

	ARRAY_FOREACH(known, index->images)
		if (known->image == image)
			return known;
	Elf *elf = image_elf(image);

	typed.dwarf = dwarf_begin_elf(image->debug ?: elf, DWARF_C_READ, NULL);
	for (Dwarf_CU *at = NULL;
	     typed.dwarf && dwarf_get_units(typed.dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
		index_variables(&typed, &unit, 0);
	symbols_sort(typed.variables);
	arrput(index->images, typed);
	return &arrlast(index->images);
}

/* A step down from a type to the part of it that holds `offset`. */
struct descent {
	Dwarf_Die type;
	uint64_t offset;
	const char *path;
};

static bool enter_element(struct descent *at)
{
	Dwarf_Die element, range;
	uint64_t stride = size_of(&at->type);

	if (!type_of(&at->type, &element))
		return false;
	for (int end = dwarf_child(&at->type, &range); !end;
	     end = dwarf_siblingof(&range, &range)) {
		uint64_t count = number_of(&range, DW_AT_count,
					   number_of(&range, DW_AT_upper_bound, UINT64_MAX) + 1);

		stride = count && stride ? stride / count : size_of(&element);
		if (!stride)
			return false;
		at->path = intern_format("%s[%" PRIu64 "]", at->path, at->offset / stride);
		at->offset %= stride;
	}
	at->type = element;
	return true;
}

/* Names such as _M_i are the insides of the C++ library's types, which nobody wrote. */
static const char *with_member(const char *path, const char *name)
{
	return name && strncmp(name, "_M_", strlen("_M_")) != 0
		       ? intern_format("%s.%s", path, intern_safe(name))
		       : path;
}

static bool enter_member(struct descent *at)
{
	Dwarf_Die member, type;

	for (int end = dwarf_child(&at->type, &member); !end;
	     end = dwarf_siblingof(&member, &member)) {
		int tag = dwarf_tag(&member);
		uint64_t start = number_of(&member, DW_AT_data_member_location,
					   number_of(&member, DW_AT_data_bit_offset, 0) / 8);

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&member, DW_AT_declaration) || !type_of(&member, &type))
			continue;
		uint64_t bits = number_of(&member, DW_AT_data_bit_offset, 0) % 8 +
				number_of(&member, DW_AT_bit_size, 8 * size_of(&type));
		bool is_empty_base = tag == DW_TAG_inheritance && size_of(&type) == 1;

		if (is_empty_base || at->offset - start >= (bits + 7) / 8)
			continue;
		*at = (struct descent){type, at->offset - start,
				       with_member(at->path, dwarf_diename(&member))};
		return true;
	}
	return false;
}

static bool descend(struct descent *at)
{
	int tag = dwarf_tag(&at->type);

	if (tag == DW_TAG_array_type)
		return enter_element(at);
	return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
		tag == DW_TAG_union_type) &&
	       enter_member(at);
}

const char *variable_field(struct typed_variables *index, struct image *image, uint64_t start,
			   uint64_t offset)
{
	const struct typed_image *typed = find_typed(index, image);
	const struct symbol *variable = symbols_find(typed->variables, start);

	if (!variable)
		return NULL;
	struct descent at = {typed->types[variable->owner], offset, ""};

	for (int nesting = 0; nesting < MAX_NESTING && descend(&at);)
		nesting++;
	return at.path;
}

void typed_variables_free(struct typed_variables *index)
{
	ARRAY_FOREACH(typed, index->images) {
		arrfree(typed->variables);
		arrfree(typed->types);
		dwarf_end(typed->dwarf);
	}
	arrfree(index->images);
}
