/* Runs the CFA program of one function and turns each of its states into a rule. */
#pragma once

#include "tools/unwind/cursor.h"
#include "tools/unwind/rows.h"

/* What a CIE says of the functions that refer to it. */
struct cie {
	struct cursor program;
	uint64_t code_alignment, data_alignment;
	uint8_t encoding; /* of addresses */
	bool augmented;   /* each FDE has a block of augmentation data */
};

/*
 * Adds rules for `code`, which lies at `start`. From a damaged instruction on, they are
 * unsupported. Returns whether the code ends in the middle of a stack switch, which `is_switching`
 * says of its start. In glibc, setcontext runs on from one entry into the next.
 */
bool program_add_rows(struct rows *rows, const struct cie *cie, struct cursor program,
		      uint64_t start, struct cursor code, bool is_switching);
