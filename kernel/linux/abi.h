/* Linux's constants and structures, and the helpers that every file of this folder uses. */
#pragma once

/* This header hides the S_IF constants once any header of glibc has been seen. */
#pragma push_macro("__GLIBC__")
#undef __GLIBC__
#include <linux/stat.h>
#pragma pop_macro("__GLIBC__")

#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <linux/time.h>
#include <string.h>
#include <sys/queue.h>

#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/mm/memory.h"

/*
 * A function in kernel/linux that returns `long` gives a negated errno on failure. These two mean
 * that a signal interrupted the call. The program never sees them: it gets EINTR, or the call
 * restarts.
 */
#define ERESTARTSYS    512 /* unless a handler without SA_RESTART runs */
#define ERESTARTNOHAND 514 /* unless any handler runs */

/* Running out of memory ends the run, so no caller has to undo a failed allocation. */
_Noreturn void out_of_memory(void);

static inline void *need(void *allocation)
{
	if (unlikely(!allocation))
		out_of_memory();
	return allocation;
}

#define NEW(type) ((type *)need(heap_alloc(sizeof(type))))

/* Compares two keys of a search tree, as strcmp does. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return a < b ? -1 : a > b;
}

/* Returns a copy of `text` on the heap. */
char *text_copy(const char *text);

/* Computes the FNV-1a hash. */
static inline uint64_t text_hash(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	while (*text)
		hash = (hash ^ (uint8_t)*text++) * UINT64_C(0x100000001b3);
	return hash;
}

/* Produces pseudo-random bytes. The plan's seed determines them, so runs can be repeated. */
void random_fill(void *buffer, size_t size);
