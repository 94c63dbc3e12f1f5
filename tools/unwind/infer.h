/*
 * Rules for functions that have no call-frame information, such as musl's and most assembly code,
 * found by following the stack pointer along every path. A function that loses it, or whose paths
 * disagree, gets no rules.
 */
#pragma once

#include "tools/unwind/image.h"
#include "tools/unwind/rows.h"

struct gap {
	struct cursor code;
	uint64_t start;
	const struct seed *seeds; /* the functions known to be in it */
	size_t seed_count;
	uint64_t search_start, search_end; /* where to look for others */
};

void infer_add_rows(struct rows *rows, const struct gap *gap);
