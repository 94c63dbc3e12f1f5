/* A block is mapped at its physical address from COLOUR_MAP on, with its pages sorted by colour. */
#include "kernel/mm/colour.h"
#include "kernel/mm/memory.h"

#define COLOURS \
	32 /* the pages in one way of a 2 MiB, 16-way L2; a multiple of those in smaller ones */

static void *boot_table(void)
{
	return boot_alloc(PAGE_SIZE);
}

void *boot_alloc_by_colour(size_t size)
{
	uint64_t start = to_physical(boot_alloc_uncleared(size)), address = COLOUR_MAP + start;
	uint64_t *entry = NULL;

	for (uint64_t colour = 0; colour < COLOURS; colour++)
		for (uint64_t at = colour * PAGE_SIZE; at < size; at += COLOURS * PAGE_SIZE) {
			if (!entry || !paging_index(address, 0))
				entry = paging_entry(paging_kernel_root(), address, 0, boot_table);
			*entry++ = (start + at) | PTE_PRESENT | PTE_WRITABLE | PTE_GLOBAL |
				   PTE_NO_EXECUTE | PTE_ACCESSED | PTE_DIRTY;
			address += PAGE_SIZE;
		}
	return (void *)(COLOUR_MAP + start);
}
