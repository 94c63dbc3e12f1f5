/* What instructions do to the stack, for code that has no call-frame information. */
#pragma once

#include "tools/unwind/decode.h"
#include "tools/unwind/rows.h"

enum origin {
	ORIGIN_NONE,
	ORIGIN_CFA,
	ORIGIN_MOVED, /* RSP after its last move by an unknown amount, as in realignment */
};

/* An address on the stack. */
struct spot {
	enum origin origin;
	int32_t depth; /* below the origin */
};

/* Before an instruction. All zero if nothing is known. */
struct stack {
	struct spot rsp, rbp;
	struct spot saved_rbp, saved_rbx; /* where the caller's values are */

	/* Code that moves RSP by an unknown amount keeps the old value in a register or a slot. */
	ZydisRegister copy_in;
	struct spot copy, kept_at, kept;
};

#define STACK_AT_ENTRY ((struct stack){.rsp = {ORIGIN_CFA, sizeof(uint64_t)}})

/* Whether the return address is on top. */
bool stack_is_empty(const struct stack *stack);

/* False if the CFA can no longer be found, or the instruction returns to something else. */
bool stack_apply(struct stack *stack, const struct decoded *done);

/* Of the kind UNWIND_UNKNOWN if the CFA cannot be found. */
struct unwind_rule stack_rule(const struct stack *stack);
