/* The heap cuts pages into blocks whose sizes are powers of two. Such pages are never freed. */
#include <string.h>

#include "kernel/mm/memory.h"
#include "kernel/mm/page.h"

#define SMALLEST_SHIFT 4
#define PAGE_SHIFT     12

/* Each free block starts with the address of the next. */
static void *free_blocks[PAGE_SHIFT];

static void add_free(void *block, unsigned shift)
{
	*(void **)block = free_blocks[shift];
	free_blocks[shift] = block;
}

static void *take_small(unsigned shift)
{
	void *block = free_blocks[shift];

	if (block) {
		free_blocks[shift] = *(void **)block;
		return block;
	}
	char *page = pages_alloc(0);

	if (!page)
		return NULL;
	page_of(page)->heap_shift = (uint8_t)shift;
	for (uint64_t at = PAGE_SIZE - BIT(shift); at; at -= BIT(shift))
		add_free(page + at, shift);
	return page;
}

void *heap_alloc(size_t size)
{
	if (size > HUGE_PAGE_SIZE)
		return NULL;
	unsigned shift = 64 - (unsigned)__builtin_clzll(max_u64(size, BIT(SMALLEST_SHIFT)) - 1);
	void *block = shift < PAGE_SHIFT ? take_small(shift) : pages_alloc(shift - PAGE_SHIFT);

	return block ? memset(block, 0, align_up(size, 8)) : NULL;
}

void heap_free(void *block)
{
	if (!block)
		return;
	unsigned shift = page_of(block)->heap_shift;

	if (shift)
		add_free(block, shift);
	else
		pages_put(block);
}

void heap_rewind(void)
{
	memset(free_blocks, 0, sizeof(free_blocks));
}
