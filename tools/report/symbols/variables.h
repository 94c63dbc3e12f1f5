/* The variables of an image: its data symbols, and the fields that DWARF gives them. */
#pragma once

#include "tools/lib/intern.h"
#include "tools/report/symbols/image.h"

/*
 * Returns the variable at a link address, or NULL if the address is outside the image's sections.
 * Bytes that have no symbol are named after their section, which begins with a dot. `span`, which
 * holds the address, is narrowed to addresses that have the same answer.
 */
const struct symbol *image_variable(struct image *image, uint64_t address, struct symbol *span);

/* An index of the variables that DWARF describes. All zeros is an empty one. */
struct typed_variables {
	struct intern scope_keys;
	struct typed_scope *scopes;
	struct intern instruction_keys;
	const char **instruction_fields;
};

/*
 * Returns interned text such as ".slots[2].count" for the byte at `offset` in the variable that
 * starts at a link address. It is empty for a scalar, and NULL if DWARF does not say. `user`
 * is the link address of an instruction of this image that uses the variable, or 0.
 */
const char *variable_field(struct typed_variables *index, struct image *image, uint64_t start,
			   uint64_t offset, uint64_t user);

/* The field that the instruction at a link address reaches through a pointer; see pointers.h. */
const char *instruction_field(struct typed_variables *index, struct image *image, uint64_t address);

void typed_variables_free(struct typed_variables *index);
