/*
 * A binary's call-frame information, compiled by the host for the stack walk.
 *
 * The header is followed by `rule_count` rules, then one uint32_t for each block of code (the index
 * of the row in force at its first byte), then `row_count` rows in order of address. The first row
 * starts at 0, and the last at `size` or above, so a search from a block's row always stops.
 */
#pragma once

#include "common/base.h"

#define UNWIND_BLOCK 32 /* bytes of code for each index entry */

enum unwind_kind {
	UNWIND_UNKNOWN,   /* no information: follow the frame pointer */
	UNWIND_REGISTER,  /* CFA = base + offset */
	UNWIND_INDIRECT,  /* CFA = *(base + offset) + addend, as on a realigned stack */
	UNWIND_OUTERMOST, /* there is no caller */
	UNWIND_SIGNAL,    /* the stack pointer is at a Linux ucontext */
	UNWIND_UNSUPPORTED,
	UNWIND_INJECTED, /* as UNWIND_REGISTER, but a signal handler made the call up */

	/* These are for Go's runtime on a thread's system stack. */
	UNWIND_GO_CALL,  /* CFA = the goroutine's saved RSP + offset */
	UNWIND_GO_YIELD, /* the caller is at the goroutine's saved RIP and RSP, if there is one */
	UNWIND_GO_VDSO,  /* CFA = *(base + offset), on any stack */
	UNWIND_GO_DISPATCH, /* as UNWIND_REGISTER, but the thread is taking up another goroutine */
};

/* DWARF's register numbers. */
enum unwind_register {
	UNWIND_RAX,
	UNWIND_RDX,
	UNWIND_RCX,
	UNWIND_RBX,
	UNWIND_RSI,
	UNWIND_RDI,
	UNWIND_RBP,
	UNWIND_RSP,
	UNWIND_R8,
	UNWIND_R9,
	UNWIND_R10,
	UNWIND_R11,
	UNWIND_R12,
	UNWIND_R13,
	UNWIND_R14,
	UNWIND_R15,
	UNWIND_REGISTERS
};

/* Where the caller's RBP or RBX is: one of these, or else a negative offset from the CFA. */
#define UNWIND_UNCHANGED 0
#define UNWIND_AT_RBP    1 /* at the address in this frame's RBP */
#define UNWIND_LOST      2

#define UNWIND_RETURN_ON_STACK 0xff /* just below the CFA */

/* The canonical frame address (CFA) is the caller's stack pointer after the return. */
struct unwind_rule {
	uint8_t kind;
	uint8_t base;      /* enum unwind_register */
	uint8_t return_in; /* a register (as in vfork), or UNWIND_RETURN_ON_STACK */
	bool is_plain;     /* see unwind_is_plain */
	int32_t offset;
	union {
		int32_t addend;
		struct {
			int16_t tls_g;  /* the offset of the current runtime.g from FS */
			int16_t m_curg; /* the offset of curg in runtime.m */
		} go;
	};
	int16_t rbp, rbx;
};

struct unwind_row {
	uint32_t start; /* from the table's base */
	uint32_t rule;
};

struct unwind_table {
	uint64_t base; /* link address of the first byte covered */
	uint32_t size; /* bytes covered */
	uint32_t rule_count;
	uint32_t row_count;
	uint32_t pad;
	struct unwind_rule rules[]; /* rules[0] is UNWIND_UNKNOWN */
};

_Static_assert(sizeof(struct unwind_rule) == 16, "rules are indexed by a shift");

/* The commonest kind of frame: of constant size, and with any saved RBP inside it. */
static inline bool unwind_is_plain(const struct unwind_rule *rule)
{
	return rule->kind == UNWIND_REGISTER && rule->base == UNWIND_RSP &&
	       rule->return_in == UNWIND_RETURN_ON_STACK && rule->offset > 0 &&
	       rule->offset % 8 == 0 &&
	       (rule->rbp == UNWIND_UNCHANGED || (rule->rbp <= -16 && -rule->rbp <= rule->offset));
}

/* Even, so that the table's size is a multiple of 8. */
static inline size_t unwind_block_count(uint32_t size)
{
	return align_up(size / UNWIND_BLOCK + 1, 2);
}

/* In bytes, for `size` bytes of code. */
static inline size_t unwind_table_size(uint32_t size, size_t rule_count, size_t row_count)
{
	return sizeof(struct unwind_table) + rule_count * sizeof(struct unwind_rule) +
	       unwind_block_count(size) * sizeof(uint32_t) + row_count * sizeof(struct unwind_row);
}

static inline const uint32_t *unwind_blocks(const struct unwind_table *table)
{
	return (const uint32_t *)&table->rules[table->rule_count];
}

static inline const struct unwind_row *unwind_rows(const struct unwind_table *table)
{
	return (const struct unwind_row *)&unwind_blocks(table)[unwind_block_count(table->size)];
}

/* The number of the rule at `offset`, which is below the table's size. */
static inline uint32_t unwind_find(const uint32_t *blocks, const struct unwind_row *rows,
				   uint64_t offset)
{
	const struct unwind_row *row = &rows[blocks[offset / UNWIND_BLOCK]];

	while (row[1].start <= (uint32_t)offset)
		row++;
	return row->rule;
}

/* The rule for the instruction at a link address. */
static inline const struct unwind_rule *unwind_rule_at(const struct unwind_table *table,
						       uint64_t address)
{
	uint64_t offset = address - table->base;

	return &table->rules[offset < table->size
				     ? unwind_find(unwind_blocks(table), unwind_rows(table), offset)
				     : 0];
}
