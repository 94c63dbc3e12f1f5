/* Demand paging and copy-on-write. */
#include "kernel/linux/files/node.h"
#include "kernel/linux/linux.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"
#include "kernel/profile/session.h"
#include "kernel/profile/software.h"
#include "kernel/profile/thread.h"

/* As on Linux, a read of a file brings in its neighbours too. */
#define FAULT_AROUND (16 * PAGE_SIZE)
#define STACK_GUARD  MIB

static const void *zeros;

const void *zero_page(void)
{
	if (unlikely(!zeros))
		zeros = need(page_zeroed());
	return zeros;
}

static uint64_t *entry_at(struct vm *vm, uint64_t address)
{
	return need(paging_entry(vm->space.root, address, 0, page_zeroed));
}

static void install(struct vm *vm, uint64_t *entry, uint64_t value)
{
	*entry = value;
	vm->resident += value & PTE_HUGE ? HUGE_PAGE_SIZE : PAGE_SIZE;
}

static uint64_t share_read_only(const void *page, const struct area *area)
{
	pages_get(page);
	return entry_for(page, area->protection) & ~PTE_WRITABLE;
}

static void *copy_page(const void *page)
{
	if (page == zeros)
		return need(page_zeroed());
	return memcpy(need(pages_alloc(0)), page, PAGE_SIZE);
}

static void make_writable(struct vm *vm, const struct area *area, uint64_t *entry, uint64_t address)
{
	void *page = entry_page(*entry);

	/* No TLB shootdown is needed: a CPU with the stale entry faults again, which evicts it. */
	if (area->flags & AREA_SHARED || !pages_shared(page)) {
		*entry |= PTE_WRITABLE;
		return;
	}
	uint64_t copy = entry_for(copy_page(page), area->protection);

	/* No thread may write the copy while another still reads the original. */
	profile_withdraw_pages(&vm->space, address, address + PAGE_SIZE);
	*entry = 0;
	space_flush(&vm->space, address, address + PAGE_SIZE);
	*entry = copy;
	pages_put(page);
}

uint32_t anonymous_area_flags(void)
{
	return session.plan->always_huge ? AREA_HUGE : 0;
}

static bool fill_huge(struct vm *vm, const struct area *area, uint64_t address)
{
	uint64_t start = align_down(address, HUGE_PAGE_SIZE);

	if (start < area->start || start + HUGE_PAGE_SIZE > area->end)
		return false;
	uint64_t *entry = need(paging_entry(vm->space.root, start, 1, page_zeroed));
	void *block = *entry ? NULL : pages_alloc(HUGE_PAGE_ORDER);

	if (block)
		install(vm, entry,
			entry_for(memset(block, 0, HUGE_PAGE_SIZE), area->protection) | PTE_HUGE);
	return block;
}

static void fill_anonymous(struct vm *vm, const struct area *area, uint64_t address, bool writing)
{
	if (unlikely(area->flags & AREA_HUGE) && fill_huge(vm, area, address))
		return;
	uint64_t *entry = entry_at(vm, address);

	if (!*entry)
		install(vm, entry,
			writing ? entry_for(need(page_zeroed()), area->protection)
				: share_read_only(zero_page(), area));
	else if (writing && !(*entry & PTE_WRITABLE))
		make_writable(vm, area, entry, address);
}

static void fill_around(struct vm *vm, const struct area *area, uint64_t address)
{
	uint64_t start = max_u64(align_down(address, FAULT_AROUND), area->start);
	uint64_t end = min_u64(align_up(address + 1, FAULT_AROUND), area->end);
	uint64_t offset = area->offset + (start - area->start);
	uint64_t *entry = entry_at(vm, start);

	for (; start < end && offset < area->node->size;
	     start += PAGE_SIZE, offset += PAGE_SIZE, entry++)
		if (!*entry)
			install(vm, entry, share_read_only(area->node->packed + offset, area));
}

/* Returns false past the end of the file. */
static bool fill_from_file(struct vm *vm, const struct area *area, uint64_t address, bool writing)
{
	struct node *node = area->node;
	uint64_t offset = area->offset + (address - area->start);
	bool shared = area->flags & AREA_SHARED;

	if (offset >= node->size)
		return false;
	if (!writing && !node->written) {
		fill_around(vm, area, address);
		return true;
	}
	/* Get the page first, because contents_own may clear page-table entries. */
	const void *page = shared ? contents_own(node, offset) : contents_page(node, offset);
	uint64_t *entry = entry_at(vm, address);

	if (!*entry)
		install(vm, entry,
			writing && !shared ? entry_for(copy_page(page), area->protection)
					   : share_read_only(page, area));
	if (writing && !(*entry & PTE_WRITABLE))
		make_writable(vm, area, entry, address);
	return true;
}

static bool fill(struct vm *vm, const struct area *area, uint64_t address, bool writing)
{
	if (area->node)
		return fill_from_file(vm, area, address, writing);
	fill_anonymous(vm, area, address, writing);
	return true;
}

/* mprotect may have split a stack into several areas. */
static uint64_t stack_top(struct area *area)
{
	uint64_t top = area->start;

	for (; area && area->start == top && area->flags & AREA_STACK; area = area_next(area))
		top = area->end;
	return top;
}

static struct area *grow_stack(struct process *process, uint64_t address)
{
	struct area *stack = area_from(process->vm, address);

	if (!stack || !(stack->flags & AREA_STACK) || address < STACK_GUARD ||
	    stack_top(stack) - address > process->limits[RLIMIT_STACK].rlim_cur ||
	    !areas_avoid(process->vm, address - STACK_GUARD, address))
		return NULL;
	area_set_start(stack, address);
	return stack;
}

bool linux_page_fault(const struct trap_frame *frame, uint64_t address)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	struct process *process = current_process();
	uint64_t page = align_down(address, PAGE_SIZE);
	struct area *area = area_at(process->vm, page) ?: grow_stack(process, page);
	bool writing = frame->error & FAULT_WRITE;

	if (!area || !area_allows(area, frame->error) || !fill(process->vm, area, page, writing))
		return false;
	process->usage.faults++;
	software_fire(SOFTWARE_PAGE_FAULT_ALL, frame);
	software_fire(writing ? SOFTWARE_PAGE_FAULT_WRITE : SOFTWARE_PAGE_FAULT_READ, frame);
	return true;
}

void vm_populate(struct vm *vm, uint64_t start, uint64_t end, bool writing)
{
	FOR_EACH_AREA(area, vm, start, end) {
		uint64_t address = max_u64(start, area->start);

		while (area->protection && address < min_u64(end, area->end) &&
		       fill(vm, area, address,
			    writing && area->protection & PROT_WRITE &&
				    !(area->flags & AREA_SHARED)))
			address += PAGE_SIZE;
	}
}
