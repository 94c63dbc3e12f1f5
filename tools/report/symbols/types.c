/* Names the field at an offset in a type. */
#include "tools/report/symbols/types.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "tools/lib/intern.h"

bool type_of(Dwarf_Die *die, Dwarf_Die *type)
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

uint64_t type_size(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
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
	uint64_t stride = type_size(&at->type);

	if (!type_of(&at->type, &element))
		return false;
	for (int end = dwarf_child(&at->type, &range); !end;
	     end = dwarf_siblingof(&range, &range)) {
		uint64_t count = number_of(&range, DW_AT_count,
					   number_of(&range, DW_AT_upper_bound, UINT64_MAX) + 1);

		stride = count && stride ? stride / count : type_size(&element);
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
				number_of(&member, DW_AT_bit_size, 8 * type_size(&type));
		bool is_empty_base = tag == DW_TAG_inheritance && type_size(&type) == 1;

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

const char *type_field(Dwarf_Die type, uint64_t offset)
{
	struct descent at = {type, offset, ""};

	for (int nesting = 0; nesting < MAX_DWARF_NESTING && descend(&at);)
		nesting++;
	return at.path;
}
