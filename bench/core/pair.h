/*
 * A pair is two programs that do a job in two ways. Its file is compiled twice, with SECOND set to
 * 0 and to 1. The pairs were sorted by name and dealt in turn to tuning/ and held-out/ before any
 * model had run them. Do not use those in held-out/ to tune the core model.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "bench/workloads/workload.h"
#include "common/base.h"

#ifndef SECOND
#define SECOND 0
#endif

/* Makes the compiler forget what it knows about an integer or a pointer, and about memory. */
#define HIDE(value) __asm__ volatile("" : "+r"(value) : : "memory")

/* Makes the input. It is optional, and is not measured. */
void pair_prepare(void);

/* Returns zeroed memory in 4 KiB pages that are already mapped. */
void *pair_memory(size_t size);

/* Returns `count` random numbers below `limit`, the same each time. */
uint32_t *pair_numbers(size_t count, uint32_t limit);

/* Returns `size` bytes of words and lines, followed by a zero. */
char *pair_text(size_t size);

/* Returns a ring of `count` pointers that lie `stride` bytes apart, in order or shuffled. */
void **pair_ring(size_t count, size_t stride, bool shuffled);

/* Follows a ring for `steps` steps. */
uint64_t pair_chase(void **ring, size_t steps);
