/* Rules for code that has no call-frame information, or wrong information, read off its bytes. */
#pragma once

#include "tools/bareprof/unwind/cursor.h"
#include "tools/bareprof/unwind/rows.h"

/* Straight-line code at `start` that a linker made: PLT entries, _init and _fini. */
void stubs_add_linked(struct rows *rows, struct cursor code, uint64_t start);

/* How many bytes at an entry point belong to the start code. */
size_t stubs_start_size(struct cursor code);

/* How many bytes of `code` run before it has popped RBP. */
size_t stubs_size_to_pop(struct cursor code);

/* Code that functions return to though it never called them. */
struct trampoline {
	uint8_t kind; /* enum unwind_kind */
	uint8_t size;
	const char *bytes;
};

/* The trampoline that starts at `code`, or NULL. */
const struct trampoline *stubs_trampoline(struct cursor code);

/* Whatever can be recognised in code at `start` that lies between the described functions. */
void stubs_add_gap(struct rows *rows, struct cursor code, uint64_t start);
