/* Recognises short, well-known code whose call-frame information is missing or wrong. */
#pragma once

#include "tools/unwind/cursor.h"
#include "tools/unwind/rows.h"

/* The entries of a procedure linkage table at `start`. */
void stubs_add_plt(struct rows *rows, struct cursor code, uint64_t start);

/* How many bytes at an entry point belong to the start code. */
size_t stubs_start_size(struct cursor code);

/* Returns how many bytes of `code` execute until RBP has been popped. */
size_t stubs_size_to_pop(struct cursor code);

/* Code that functions return to though it never called them. */
struct trampoline {
	uint8_t kind; /* enum unwind_kind */
	uint8_t size;
	const char *bytes;
};

/* The trampoline that starts at `code`, or NULL. */
const struct trampoline *stubs_trampoline(struct cursor code);

/* Whether `code` is the few undescribed bytes by which clone returns in the parent. */
bool stubs_is_clone_exit(struct cursor code);

/* The first signal trampoline in `code`; empty if there is none. */
struct cursor stubs_find_sigreturn(struct cursor code);
