/* Linux's constants and structures, and what every file of this folder needs. */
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

#include "kernel/mm/memory.h"

/*
 * A function here that returns `long` gives a negated errno on failure. These two never reach the
 * program: they become EINTR, or the call starts again.
 */
#define ERESTART_IF_ASKED     512 /* unless a handler without SA_RESTART runs */
#define ERESTART_IF_UNHANDLED 514 /* unless any handler runs */

/* Exhausted memory ends the run, so no caller has an allocation failure to undo. */
_Noreturn void out_of_memory(void);

static inline void *need(void *allocation)
{
	if (unlikely(!allocation))
		out_of_memory();
	return allocation;
}

#define NEW(type) ((type *)need(heap_alloc(sizeof(type))))

/* The order of two keys of a tree. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return a < b ? -1 : a > b;
}

/* A copy of `text` on the heap. */
char *text_copy(const char *text);

/* FNV-1a. */
static inline uint64_t text_hash(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	while (*text)
		hash = (hash ^ (uint8_t)*text++) * UINT64_C(0x100000001b3);
	return hash;
}

/* The next bytes that follow from the plan's seed. */
void random_fill(void *buffer, size_t size);
