#include <string.h>

#include "kernel/cover/shadow.h"
#include "kernel/cover/targets.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

#define OPCODE_INT3 0xcc
#define PTE_FENCE   PTE_SOFTWARE(0) /* the page or table is the fence's own */

/* Copies outlive the tables: an emulator must translate anew each page of code that is written. */
struct patched_page {
	uint64_t source; /* the physical address that it was made from, or 0 */
	uint8_t *bytes;
};

struct fence_table {
	uint64_t *entries;
	struct fence_table *next;
};

/* The range being fenced. */
struct stretch {
	const struct cover_range *range, *ranges_end;
	uint64_t bias;
	size_t index; /* among the ranges of all files */
};

/* Under the kernel lock. */
static struct patched_page *patches; /* for each range, its first page and its last, each CPU */
static struct fence_table **next_table;

void shadow_start(void)
{
	patches = boot_alloc(2 * targets()->range_count * (cpu_count() * sizeof(*patches)));
}

void shadow_forget(struct fence *fence)
{
	fence->root = NULL;
}

static void *needed(void *memory)
{
	if (!memory)
		run_end(RUN_NO_MEMORY, 0);
	return memory;
}

static uint64_t *copy_table(const uint64_t *entries)
{
	if (!*next_table) {
		*next_table = needed(heap_alloc(sizeof(struct fence_table)));
		(*next_table)->entries = needed(pages_alloc(0));
	}
	struct fence_table *table = *next_table;

	next_table = &table->next;
	return memcpy(table->entries, entries, PAGE_SIZE);
}

static void take_over(uint64_t *entry, const void *copy)
{
	*entry = (*entry & ~PTE_ADDRESS) | to_physical(copy) | PTE_FENCE;
}

/* This is the lowest range on the page, so it patches for the others too. */
static void fill_patch(struct patched_page *patch, const struct stretch *stretch, uint64_t page)
{
	if (!patch->bytes)
		patch->bytes = needed(pages_alloc(0));
	memcpy(patch->bytes, to_virtual(patch->source), PAGE_SIZE);
	for (const struct cover_range *range = stretch->range;
	     range < stretch->ranges_end && range->start < page + PAGE_SIZE; range++) {
		uint64_t start = max_u64(range->start, page);

		memset(patch->bytes + (start - page), OPCODE_INT3,
		       min_u64(range->end, page + PAGE_SIZE) - start);
	}
}

/* Any other page is a copy that the program has written to, and may have again. */
static bool never_changes(uint64_t physical)
{
	return physical - to_physical(cover_plan) < cover_plan->size;
}

/* What is written to a copy would be lost, so all of a writable page is barred. */
static void fence_shared_page(uint64_t *entry, const struct stretch *stretch, uint64_t address)
{
	uint64_t page = address - stretch->bias;
	size_t index = 2 * stretch->index + (page > stretch->range->start);
	struct patched_page *patch = &patches[index * cpu_count() + this_cpu()->index];

	if (*entry & PTE_WRITABLE) {
		*entry |= PTE_NO_EXECUTE;
	} else if (!(*entry & PTE_FENCE)) {
		if (patch->source != (*entry & PTE_ADDRESS) || !never_changes(patch->source)) {
			patch->source = *entry & PTE_ADDRESS;
			fill_patch(patch, stretch, page);
		}
		take_over(entry, patch->bytes);
	}
}

static void fence_table(uint64_t *table, unsigned level, const struct stretch *stretch,
			uint64_t start, uint64_t end)
{
	uint64_t span = paging_span(level);
	uint64_t *entry = &table[paging_index(start, level)];

	for (uint64_t base = align_down(start, span); base < end; base += span, entry++) {
		if (!(*entry & PTE_PRESENT))
			continue;
		if ((base >= start && base + span <= end) || (level && *entry & PTE_HUGE)) {
			*entry |= PTE_NO_EXECUTE;
		} else if (level == 0) {
			fence_shared_page(entry, stretch, base);
		} else {
			if (!(*entry & PTE_FENCE))
				take_over(entry, copy_table(to_virtual(*entry & PTE_ADDRESS)));
			fence_table(to_virtual(*entry & PTE_ADDRESS), level - 1, stretch,
				    max_u64(base, start), min_u64(base + span, end));
		}
	}
}

static void fence_code(uint64_t *root, const struct code *code, const struct cover_file *file)
{
	const struct cover_range *ranges = cover_ranges(targets(), file);

	for (uint32_t i = 0; i < file->range_count; i++) {
		struct stretch stretch = {&ranges[i], ranges + file->range_count, code->bias,
					  file->first_range + i};
		uint64_t start = max_u64(ranges[i].start + code->bias, code->start);
		uint64_t end = min_u64(ranges[i].end + code->bias, code->end);

		if (start < end)
			fence_table(root, PAGING_ROOT_LEVEL, &stretch, start, end);
	}
}

uint64_t shadow_root(struct fence *fence)
{
	const struct space *space = current_task()->space;

	if (fence->root)
		return to_physical(fence->root);
	next_table = &fence->tables;
	fence->root = copy_table(space->root);
	FOR_EACH_CODE(code, &space->profile->code, 0, UINT64_MAX)
		if (target_of(code))
			fence_code(fence->root, code, target_of(code));
	return to_physical(fence->root);
}
