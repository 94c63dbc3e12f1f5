/* What the page allocator and the heap share. */
#pragma once

#include "common/base.h"

/* Describes a block, at its first page. */
struct page {
	uint32_t references;
	uint8_t order;
	bool is_free;
	uint8_t heap_shift; /* the page is cut into heap blocks of 2^heap_shift bytes; else 0 */
};

/* NULL for memory that pages_alloc does not manage. */
struct page *page_of(const void *block);

void heap_rewind(void);
