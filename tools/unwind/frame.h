/* The state of a CFA program, kept for the registers that the walk needs. */
#pragma once

#include "tools/unwind/cursor.h"
#include "tools/unwind/rows.h"

#define DWARF_RETURN_ADDRESS 16

enum place_kind {
	PLACE_SAME,
	PLACE_UNDEFINED,
	PLACE_PUSHED,   /* at CFA + value */
	PLACE_RED_ZONE, /* the same, but it was put below the stack pointer */
	PLACE_REGISTER, /* in the register numbered `value` */
	PLACE_AT_RBP,
	PLACE_OTHER,
};

/* Where the caller's value of a register is. */
struct place {
	enum place_kind kind;
	int64_t value;
};

struct frame {
	uint64_t base; /* CFA = base + offset, unless there is an expression */
	int64_t offset;
	struct cursor expression;
	struct place rbx, rbp, rsp, rip;
};

/* Gives `code`, which lies at `start`, the rules that come closest to `frame`. */
void frame_add_rows(struct rows *rows, const struct frame *frame, uint64_t start,
		    struct cursor code);
