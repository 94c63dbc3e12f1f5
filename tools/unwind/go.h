/*
 * Rules for Go's functions. The runtime does much of its work on a thread's system stack, and the
 * few functions that switch to it get rules that lead back to the goroutine.
 */
#pragma once

#include "tools/unwind/go_table.h"
#include "tools/unwind/rows.h"

/* The offsets that differ between programs. Each is 0 if unknown. */
struct go_layout {
	int16_t tls_g;  /* of the current goroutine, from the base of FS */
	int16_t m_curg; /* of the user's goroutine, in a thread's runtime.m */
};

/* `functions` is the array that go_functions returned. */
struct go_layout go_find_layout(const struct go_function *functions);

void go_add_rows(struct rows *rows, const struct go_function *function, struct go_layout layout,
		 uint64_t end);
