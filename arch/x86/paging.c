#include "arch/x86/paging.h"
#include "arch/x86/instructions.h"

#define KERNEL_PAGE (PTE_PRESENT | PTE_WRITABLE | PTE_GLOBAL | PTE_NO_EXECUTE)

/* The tables of boot/entry.asm: the kernel's upper half, and low memory where it lies. */
extern uint64_t boot_root[PTES_PER_TABLE];

static uint64_t *kernel_root;
static table_source *boot_tables;

uint64_t *paging_entry(uint64_t *root, uint64_t address, unsigned level, table_source *source)
{
	uint64_t *table = root;

	for (unsigned at = PAGING_ROOT_LEVEL; at > level; at--) {
		uint64_t *entry = &table[paging_index(address, at)];

		if (*entry & PTE_HUGE)
			return entry;
		if (!(*entry & PTE_PRESENT)) {
			void *fresh = source ? source() : NULL;

			if (!fresh)
				return NULL;
			*entry = to_physical(fresh) | PTE_PRESENT | PTE_WRITABLE | PTE_USER;
		}
		table = to_virtual(*entry & PTE_ADDRESS);
	}
	return &table[paging_index(address, level)];
}

/* Reads each entry once, since another CPU may be changing it. Each precise sample comes here. */
const void *paging_find(const uint64_t *root, uint64_t address)
{
	const volatile uint64_t *table = root;

#pragma GCC unroll 4
	for (int level = PAGING_ROOT_LEVEL; level >= 0; level--) {
		uint64_t entry = table[paging_index(address, (unsigned)level)];

		if (unlikely(!(entry & PTE_PRESENT)))
			break;
		if (level == 0 || unlikely(entry & PTE_HUGE))
			return to_virtual((entry & PTE_ADDRESS) +
					  (address & (paging_span((unsigned)level) - 1)));
		table = to_virtual(entry & PTE_ADDRESS);
	}
	return NULL;
}

void paging_share_with_boot(uint64_t address)
{
	size_t top = paging_index(address, PAGING_ROOT_LEVEL);

	boot_root[top] = kernel_root[top];
}

static void map_huge_pages(uint64_t base, uint64_t start, uint64_t end, uint64_t flags)
{
	for (uint64_t at = align_down(start, HUGE_PAGE_SIZE); at < end; at += HUGE_PAGE_SIZE) {
		*paging_entry(kernel_root, base + at, 1, boot_tables) = at | flags | PTE_HUGE;
		paging_share_with_boot(base + at);
	}
}

void paging_start(table_source *source)
{
	boot_tables = source;
	kernel_root = source();
	for (size_t i = PTES_PER_TABLE / 2; i < PTES_PER_TABLE; i++)
		kernel_root[i] = boot_root[i];
}

/* Turning global pages on also flushes the boot tables' low mapping. */
void paging_start_cpu(void)
{
	write_cr3(to_physical(kernel_root));
	write_cr4(read_cr4() | CR4_PGE);
}

void paging_map_memory(uint64_t start, uint64_t end)
{
	map_huge_pages(DIRECT_MAP, max_u64(start, 4 * GIB), end, KERNEL_PAGE);
}

volatile void *paging_map_device(uint64_t physical, uint64_t size)
{
	map_huge_pages(DEVICE_MAP, physical, physical + size,
		       KERNEL_PAGE | PTE_UNCACHED | PTE_THROUGH);
	return (volatile void *)(DEVICE_MAP + physical);
}

uint64_t *paging_kernel_root(void)
{
	return kernel_root;
}
