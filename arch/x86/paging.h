/* Four-level page tables, and the kernel's view of physical memory. */
#pragma once

#include "common/base.h"

#define PAGE_SIZE      UINT64_C(4096)
#define HUGE_PAGE_SIZE (2 * MIB)
#define USER_END       UINT64_C(0x00007ffffffff000) /* as on Linux; the page above keeps SYSRET safe */
#define DIRECT_MAP     UINT64_C(0xffff800000000000) /* all RAM, at this offset */
#define DEVICE_MAP     UINT64_C(0xffffc00000000000)
#define COLOUR_MAP     UINT64_C(0xffffd00000000000) /* see kernel/mm/colour.c */
#define CPU_STACK_MAP  UINT64_C(0xffffe00000000000) /* see kernel/mm/stack.c */
#define TASK_STACK_MAP UINT64_C(0xffffe80000000000)
#define KERNEL_BASE    UINT64_C(0xffffffff80000000)

#define PTE_PRESENT     BIT(0)
#define PTE_WRITABLE    BIT(1)
#define PTE_USER        BIT(2)
#define PTE_THROUGH     BIT(3)
#define PTE_UNCACHED    BIT(4)
#define PTE_ACCESSED    BIT(5)
#define PTE_DIRTY       BIT(6)
#define PTE_HUGE        BIT(7)
#define PTE_GLOBAL      BIT(8)
#define PTE_SOFTWARE(n) BIT(9 + (n)) /* three bits that the CPU ignores */
#define PTE_NO_EXECUTE  BIT(63)
#define PTE_ADDRESS     UINT64_C(0x000ffffffffff000)
#define PTES_PER_TABLE  512

struct memory_range {
	uint64_t start, end;
};

/* An entry at level 0 maps 4 KiB, at level 1 2 MiB; the root's entries are at level 3. */
#define PAGING_ROOT_LEVEL 3

static inline uint64_t paging_span(unsigned level)
{
	return PAGE_SIZE << (9 * level);
}

static inline size_t paging_index(uint64_t address, unsigned level)
{
	return (address >> (12 + 9 * level)) % PTES_PER_TABLE;
}

static inline void *to_virtual(uint64_t physical)
{
	return (void *)(physical + DIRECT_MAP);
}

/* For addresses in the direct map. */
static inline uint64_t to_physical(const void *pointer)
{
	return (uint64_t)pointer - DIRECT_MAP;
}

/* Returns a zeroed page in the direct map, or NULL. */
typedef void *table_source(void);

/*
 * The entry for `address` at `level`. Missing tables come from `source`, which may be NULL.
 * Returns NULL if a table is missing still, and the huge page's entry if one is in the way.
 */
uint64_t *paging_entry(uint64_t *root, uint64_t address, unsigned level, table_source *source);

/* Where a present byte lies in the direct map, or NULL. Never faults, so safe in NMI. */
const void *paging_find(const uint64_t *root, uint64_t address);

/* Boot only. The direct map starts with the first 4 GiB; this adds a range to it. */
void paging_start(table_source *source);
void paging_map_memory(uint64_t start, uint64_t end);

/* Boot only: lets a CPU that is still on the boot tables reach a new address of the kernel. */
void paging_share_with_boot(uint64_t address);

/* Once on each CPU: leaves the boot tables for the kernel's. */
void paging_start_cpu(void);

/* Boot only: maps device registers, uncached. */
volatile void *paging_map_device(uint64_t physical, uint64_t size);

/* The tables that map the kernel and nothing else. Their upper half never changes after boot. */
uint64_t *paging_kernel_root(void);
