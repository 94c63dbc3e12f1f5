/* Changes to ranges of page tables. Their cost grows with the pages present, not the range. */
#include "arch/x86/instructions.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/profile/thread.h"

/* Unmapped pages and tables. They are freed after a TLB shootdown, when no CPU can reach them. */
struct batch {
	struct vm *vm;
	uint64_t start, end;
	bool has_tables;
	size_t count;
	void *pages[256];
};

/* Neighbouring entries of one lowest-level table. */
struct pte_range {
	uint64_t address, next;
	uint64_t *entries;
	size_t count;
};

/*
 * No TLB may hold the huge page and a small one at once: that is a machine check on some CPUs
 * (AMD's erratum 383, Intel's iTLB multihit). So the entry is absent until all have dropped it.
 */
static void split_huge_page(struct space *space, uint64_t *entry, uint64_t address)
{
	uint64_t *table = need(pages_alloc(0));

	for (size_t i = 0; i < PTES_PER_TABLE; i++)
		table[i] = (*entry & ~PTE_HUGE) + i * PAGE_SIZE;
	pages_split(entry_page(*entry));
	address = align_down(address, HUGE_PAGE_SIZE);
	profile_withdraw_pages(space, address, address + HUGE_PAGE_SIZE);
	*entry = 0;
	space_flush(space, address, address + HUGE_PAGE_SIZE);
	*entry = to_physical(table) | PTE_PRESENT | PTE_WRITABLE | PTE_USER;
}

static void batch_free(struct batch *batch)
{
	if (batch->has_tables)
		space_evict_idle(&batch->vm->space);
	if (batch->count)
		space_flush(&batch->vm->space, batch->start, batch->end);
	while (batch->count)
		pages_put(batch->pages[--batch->count]);
}

static void batch_take(struct batch *batch, uint64_t *entry)
{
	batch->pages[batch->count++] = entry_page(*entry);
	*entry = 0;
	if (batch->count == COUNT_OF(batch->pages))
		batch_free(batch);
}

static void clear_table(struct batch *batch, uint64_t *table, unsigned level, uint64_t start,
			uint64_t end)
{
	uint64_t span = paging_span(level);
	uint64_t *entry = &table[paging_index(start, level)];

	for (uint64_t base = align_down(start, span); base < end; base += span, entry++) {
		if (!*entry)
			continue;
		bool whole = base >= start && base + span <= end;

		if (*entry & PTE_HUGE && !whole)
			split_huge_page(&batch->vm->space, entry, base);
		if (level > 0 && !(*entry & PTE_HUGE))
			clear_table(batch, entry_page(*entry), level - 1, max_u64(base, start),
				    min_u64(base + span, end));
		else
			batch->vm->resident -= span;
		batch->has_tables |= whole && level > 0 && !(*entry & PTE_HUGE);
		if (whole)
			batch_take(batch, entry);
	}
}

void tables_clear(struct vm *vm, uint64_t start, uint64_t end)
{
	DEBUG_ASSERT((start | end) % PAGE_SIZE == 0);
	struct batch batch;

	batch.vm = vm;
	batch.start = start;
	batch.end = end;
	batch.has_tables = false;
	batch.count = 0;
	vm_peak_resident(vm);
	profile_withdraw_pages(&vm->space, start, end);
	clear_table(&batch, vm->space.root, PAGING_ROOT_LEVEL, start, end);
	batch_free(&batch);
}

/* Returns the lowest entry that exists for `address`, and stores its level. */
static uint64_t *lowest_entry(struct vm *vm, uint64_t address, unsigned *level)
{
	uint64_t *entry = &vm->space.root[paging_index(address, PAGING_ROOT_LEVEL)];

	for (*level = PAGING_ROOT_LEVEL; *level > 0 && *entry && !(*entry & PTE_HUGE);)
		entry = (uint64_t *)entry_page(*entry) + paging_index(address, --*level);
	return entry;
}

/* Advances to the next entries below `end`, and splits any huge page on the way. */
static bool next_pte_range(struct vm *vm, struct pte_range *range, uint64_t end)
{
	while (range->next < end) {
		unsigned level;
		uint64_t address = range->next, *entry = lowest_entry(vm, address, &level);

		if (*entry & PTE_HUGE) {
			split_huge_page(&vm->space, entry, address);
			continue;
		}
		range->next = min_u64(align_up(address + 1, paging_span(level ?: 1)), end);
		if (level == 0) {
			range->address = address;
			range->entries = entry;
			range->count = (range->next - address) / PAGE_SIZE;
			return true;
		}
	}
	return false;
}

void tables_protect(struct vm *vm, const struct area *area)
{
	uint32_t read_only = area->protection & PROT_WRITE
				     ? (area->protection & PROT_EXEC) | PROT_READ
				     : area->protection;

	if (!area->protection)
		profile_withdraw_pages(&vm->space, area->start, area->end);
	for (struct pte_range at = {.next = area->start}; next_pte_range(vm, &at, area->end);) {
		for (size_t i = 0; i < at.count; i++) {
			void *page = entry_page(at.entries[i]);

			if (at.entries[i])
				at.entries[i] = entry_for(
					page, pages_shared(page) ? read_only : area->protection);
		}
	}
	space_flush(&vm->space, area->start, area->end);
}

void tables_share(struct vm *to, struct vm *from, const struct area *area)
{
	uint64_t kept = area->flags & AREA_SHARED ? UINT64_MAX : ~PTE_WRITABLE;

	for (struct pte_range at = {.next = area->start}; next_pte_range(from, &at, area->end);) {
		uint64_t *copies = need(paging_entry(to->space.root, at.address, 0, page_zeroed));

		for (size_t i = 0; i < at.count; i++) {
			if (!at.entries[i])
				continue;
			copies[i] = at.entries[i] &= kept;
			pages_get(entry_page(copies[i]));
			to->resident += PAGE_SIZE;
		}
	}
}

void tables_move(struct vm *vm, uint64_t start, uint64_t end, uint64_t to)
{
	profile_withdraw_pages(&vm->space, start, end);
	for (struct pte_range at = {.next = start}; next_pte_range(vm, &at, end);) {
		uint64_t target = to + (at.address - start), *entry = NULL;

		for (size_t i = 0; i < at.count; i++, target += PAGE_SIZE, entry++) {
			if (i == 0 || target % HUGE_PAGE_SIZE == 0)
				entry = need(paging_entry(vm->space.root, target, 0, page_zeroed));
			*entry = at.entries[i];
			at.entries[i] = 0;
		}
	}
	space_flush(&vm->space, start, end);
}

bool tables_have_page(struct vm *vm, uint64_t address)
{
	unsigned level;

	return *lowest_entry(vm, address, &level);
}
