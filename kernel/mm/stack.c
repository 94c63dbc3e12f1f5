/*
 * A stack is mapped at twice its physical address, from the start of a region. That leaves a gap as
 * large as the stack below it. An address always stands for the same memory, so a stack that is
 * freed can stay mapped, and no TLB shootdown is needed.
 */
#include <string.h>

#include "kernel/mm/memory.h"
#include "kernel/mm/stack.h"

#define STACK_ORDER 3

_Static_assert(PAGE_SIZE << STACK_ORDER == KERNEL_STACK_SIZE, "stacks are aligned to their size");

static char *map_stack(uint64_t region, uint64_t physical, table_source *source)
{
	uint64_t stack = region + 2 * physical + KERNEL_STACK_SIZE;
	uint64_t *entry = paging_entry(paging_kernel_root(), stack, 0, source);

	if (!entry)
		return NULL;
	if (!*entry)
		for (uint64_t at = 0; at < KERNEL_STACK_SIZE; at += PAGE_SIZE)
			*entry++ = (physical + at) | PTE_PRESENT | PTE_WRITABLE | PTE_NO_EXECUTE;
	return (char *)stack;
}

static void *boot_table(void)
{
	return boot_alloc(PAGE_SIZE);
}

char *boot_alloc_stacks(unsigned count)
{
	uint64_t physical = to_physical(boot_alloc_uncleared(count * KERNEL_STACK_SIZE));
	char *stack = NULL;

	while (count--) {
		stack = map_stack(CPU_STACK_MAP, physical + count * KERNEL_STACK_SIZE, boot_table);
		paging_share_with_boot((uint64_t)stack);
	}
	return stack;
}

char *stack_alloc(void)
{
	void *block = pages_alloc(STACK_ORDER);
	char *stack = block ? map_stack(TASK_STACK_MAP, to_physical(block), page_zeroed) : NULL;

	if (block && !stack)
		pages_put(block);
	return stack;
}

void stack_free(const char *stack)
{
	pages_put(to_virtual(((uint64_t)stack - KERNEL_STACK_SIZE - TASK_STACK_MAP) / 2));
}

bool stack_guard_holds(uint64_t address)
{
	return address >= CPU_STACK_MAP && address < KERNEL_BASE &&
	       address % GUARDED_STACK_SIZE < KERNEL_STACK_SIZE;
}

/* Every address space copies the root's entries, so the tables that they name are kept. */
void stack_rewind(uint64_t ram_end)
{
	for (uint64_t at = 0; at < 2 * ram_end; at += paging_span(PAGING_ROOT_LEVEL))
		memset(paging_entry(paging_kernel_root(), TASK_STACK_MAP + at,
				    PAGING_ROOT_LEVEL - 1, boot_table),
		       0, PAGE_SIZE);
}
