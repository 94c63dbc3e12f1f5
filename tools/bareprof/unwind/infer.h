/*
 * Rules for functions that have no call-frame information, such as musl's and GCC's start files,
 * found by following the stack pointer along every path. A function that does anything else to it,
 * or whose paths disagree, gets no rules.
 */
#pragma once

#include "tools/bareprof/unwind/image.h"
#include "tools/bareprof/unwind/rows.h"

/* For `code`, which lies at `start`, and the `count` seeds in it. */
void infer_add_rows(struct rows *rows, struct cursor code, uint64_t start, const struct seed *seeds,
		    size_t count);
