/*
 * Memory. The page and heap calls need the kernel lock and return NULL when memory is exhausted.
 * All that they gave out is taken back between runs, so each run gets the same physical pages.
 */
#pragma once

#include "arch/x86/paging.h"

#define HUGE_PAGE_ORDER 9

/* Boot only: takes the free RAM. */
void memory_start(const struct memory_range *ranges, size_t count);

/*
 * The boot allocator returns zeroed pages for the life of the kernel, aligned for a kernel stack if
 * they could hold one. It must not be called after pages_alloc, and panics if memory is exhausted.
 */
void *boot_alloc(size_t size);

/* The same, but the pages are not cleared. */
void *boot_alloc_uncleared(size_t size);

/* Frees every page and heap block. */
void memory_rewind(void);

uint64_t memory_total(void);
uint64_t memory_free(void);

/*
 * Returns 2^order pages with one reference, aligned to their size and not cleared. The order is at
 * most HUGE_PAGE_ORDER.
 */
void *pages_alloc(unsigned order);

/* One zeroed page. */
void *page_zeroed(void);

/* Makes each page of a block a block of its own, with the references that the whole had. */
void pages_split(void *block);

/*
 * References to a block; the last put frees it. Pages that never came from pages_alloc, such as
 * those of the run plan, may be passed too: they are never freed, and always count as shared.
 */
void pages_get(const void *block);
void pages_put(const void *block);
bool pages_shared(const void *block);

/* Returns up to HUGE_PAGE_SIZE zeroed bytes, aligned to the size rounded up to a power of two. */
void *heap_alloc(size_t size);

/* `block` may be NULL. */
void heap_free(void *block);
