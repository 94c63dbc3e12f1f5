/* Collects rules in order of address and lays them out as a table. */
#pragma once

#include "common/unwind_table.h"

#define WORD 8 /* bytes in one slot of the stack */

struct rows;

/* Starts a table for [base, base + size), all of it UNWIND_UNKNOWN. */
struct rows *rows_new(uint64_t base, uint32_t size);

/* Gives `rule` to the part of [start, end) that lies in the table and above all earlier ranges. */
void rows_add(struct rows *rows, uint64_t start, uint64_t end, const struct unwind_rule *rule);

/* Frees `rows`. The caller frees the table. */
struct unwind_table *rows_finish(struct rows *rows, size_t *bytes);

/* The rule for code that has `depth` bytes on the stack, its return address included. */
static inline struct unwind_rule rule_for_depth(int32_t depth)
{
	return (struct unwind_rule){.kind = UNWIND_REGISTER,
				    .base = UNWIND_RSP,
				    .return_in = UNWIND_RETURN_ON_STACK,
				    .offset = depth};
}
