/*
 * The state of a CFA program, for the registers that the stack walk needs. The CFA (canonical frame
 * address) is the caller's stack pointer before its call.
 */
#pragma once

#include "tools/unwind/cursor.h"
#include "tools/unwind/rows.h"

#define DWARF_RETURN_ADDRESS 16

enum saved_kind {
	SAVED_SAME,
	SAVED_UNDEFINED,
	SAVED_PUSHED,   /* at CFA + value */
	SAVED_RED_ZONE, /* the same, but it was put below the stack pointer */
	SAVED_REGISTER, /* in the register numbered `value` */
	SAVED_AT_RBP,
	SAVED_OTHER,
};

/* Says where the caller's value of a register is saved. DWARF calls this a register rule. */
struct register_rule {
	enum saved_kind kind;
	int64_t value;
};

struct cfa_state {
	uint64_t base; /* CFA = base + offset, unless there is an expression */
	int64_t offset;
	struct cursor expression;
	struct register_rule rbx, rbp, rsp, rip;
};

/* Gives `code`, which lies at `start`, the rules that come closest to `frame`. */
void frame_add_rows(struct rows *rows, const struct cfa_state *frame, uint64_t start,
		    struct cursor code);
