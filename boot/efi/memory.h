/*
 * At first use the loader takes nearly all RAM from the firmware, for good: some firmware wipes
 * what it is given back, which would slow every run. Whatever is not allocated here, the kernel may
 * use. Pages come uncleared. Where there is no room, the `data` that is returned is NULL.
 */
#pragma once

#include "arch/x86/paging.h"
#include "boot/efi/run.h"

#define MAX_FREE_RANGES 256

/* These two return memory below 4 GiB, where multiboot2 can point to it. */
struct bytes pages_allocate(size_t size);
struct bytes pages_allocate_lowest(size_t size, uint64_t alignment);

struct bytes pages_allocate_anywhere(size_t size);

/* Takes just what was returned, with the same size. Does nothing if `data` is NULL. */
void pages_free(struct bytes pages);

/* The ranges are in order of address, and no two touch. */
struct free_memory {
	size_t count;
	struct memory_range ranges[MAX_FREE_RANGES];
};

const struct free_memory *memory_unallocated(void);
uint64_t memory_free(void);
