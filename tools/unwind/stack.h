/* Tracks what instructions do to the stack, for code that has no call-frame information. */
#pragma once

#include "tools/unwind/decode.h"
#include "tools/unwind/rows.h"

enum origin {
	ORIGIN_NONE,
	ORIGIN_CFA,
	ORIGIN_MOVED, /* RSP after its last move by an unknown amount, as in realignment */
};

/* An address on the stack. */
struct stack_address {
	enum origin origin;
	int32_t depth; /* below the origin */
};

/* What is known of the stack before an instruction. It is all zero if nothing is known. */
struct stack_state {
	struct stack_address rsp, rbp;
	struct stack_address saved_rbp, saved_rbx; /* where the caller's values are */

	/* Code that moves RSP by an unknown amount keeps the old value in a register or a slot. */
	ZydisRegister copy_in;
	struct stack_address copy, kept_at, kept;
};

#define STACK_AT_ENTRY ((struct stack_state){.rsp = {ORIGIN_CFA, sizeof(uint64_t)}})

/* Whether the return address is on top. */
bool stack_is_empty(const struct stack_state *stack);

/* False if the CFA can no longer be found, or the instruction returns to something else. */
bool stack_apply(struct stack_state *stack, const struct decoded *done);

/* Returns a rule of the kind UNWIND_UNKNOWN if the CFA cannot be found. */
struct unwind_rule stack_rule(const struct stack_state *stack);
