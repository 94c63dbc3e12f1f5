/* Builds the shadow page tables, copying only those tables that lead to a traced range. */
#include <string.h>

#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/cover/shadow.h"
#include "kernel/cover/targets.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

#define OPCODE_INT3 0xcc
#define PTE_SHADOW  PTE_SOFTWARE(0) /* the entry points to a copy, not to the original */

/*
 * A copy of a page with INT3 in its ranges. It is kept when the tables are rebuilt, because an
 * emulator must translate a page of code again each time that it is written.
 */
struct patched_page {
	uint64_t source; /* the physical address that it was made from, or 0 */
	uint8_t *bytes;
};

struct shadow_table {
	uint64_t *entries;
	struct shadow_table *next;
};

/* The range that is being made to trap. */
struct trapped_range {
	const struct cover_range *range, *ranges_end;
	uint64_t bias;
	size_t index; /* its position among the ranges of all files */
};

/* The kernel lock guards these. Each CPU has two patches per range: its first and last page. */
static struct patched_page *patches;
static struct shadow_table **next_table;

void shadow_start(void)
{
	patches = boot_alloc(2 * targets()->range_count * (cpu_count() * sizeof(*patches)));
}

void shadow_forget(struct shadow *shadow)
{
	shadow->root = NULL;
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
		*next_table = needed(heap_alloc(sizeof(struct shadow_table)));
		(*next_table)->entries = needed(pages_alloc(0));
	}
	struct shadow_table *table = *next_table;

	next_table = &table->next;
	return memcpy(table->entries, entries, PAGE_SIZE);
}

static void redirect(uint64_t *entry, const void *copy)
{
	*entry = (*entry & ~PTE_ADDRESS) | to_physical(copy) | PTE_SHADOW;
}

/* The trapped range is the lowest on this page, so the later ones are patched along with it. */
static void fill_patch(struct patched_page *patch, const struct trapped_range *trapped,
		       uint64_t page)
{
	if (!patch->bytes)
		patch->bytes = needed(pages_alloc(0));
	memcpy(patch->bytes, to_virtual(patch->source), PAGE_SIZE);
	for (const struct cover_range *range = trapped->range;
	     range < trapped->ranges_end && range->start < page + PAGE_SIZE; range++) {
		uint64_t start = max_u64(range->start, page);

		memset(patch->bytes + (start - page), OPCODE_INT3,
		       min_u64(range->end, page + PAGE_SIZE) - start);
	}
}

/* Only the plan's pages are constant. Any other is a private copy that the program may write. */
static bool never_changes(uint64_t physical)
{
	return physical - to_physical(cover_plan) < cover_plan->size;
}

/* A write to a copy would be lost, so a writable page is marked no-execute as a whole instead. */
static void trap_part_of_page(uint64_t *entry, const struct trapped_range *trapped,
			      uint64_t address)
{
	uint64_t page = address - trapped->bias;
	size_t index = 2 * trapped->index + (page > trapped->range->start);
	struct patched_page *patch = &patches[index * cpu_count() + this_cpu()->index];

	if (*entry & PTE_WRITABLE) {
		*entry |= PTE_NO_EXECUTE;
	} else if (!(*entry & PTE_SHADOW)) {
		if (patch->source != (*entry & PTE_ADDRESS) || !never_changes(patch->source)) {
			patch->source = *entry & PTE_ADDRESS;
			fill_patch(patch, trapped, page);
		}
		redirect(entry, patch->bytes);
	}
}

static void trap_range(uint64_t *table, unsigned level, const struct trapped_range *trapped,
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
			trap_part_of_page(entry, trapped, base);
		} else {
			if (!(*entry & PTE_SHADOW))
				redirect(entry, copy_table(to_virtual(*entry & PTE_ADDRESS)));
			trap_range(to_virtual(*entry & PTE_ADDRESS), level - 1, trapped,
				   max_u64(base, start), min_u64(base + span, end));
		}
	}
}

static void trap_code(uint64_t *root, const struct code *code, const struct cover_file *file)
{
	const struct cover_range *ranges = cover_ranges(targets(), file);

	for (uint32_t i = 0; i < file->range_count; i++) {
		struct trapped_range trapped = {&ranges[i], ranges + file->range_count, code->bias,
						file->first_range + i};
		uint64_t start = max_u64(ranges[i].start + code->bias, code->start);
		uint64_t end = min_u64(ranges[i].end + code->bias, code->end);

		if (start < end)
			trap_range(root, PAGING_ROOT_LEVEL, &trapped, start, end);
	}
}

uint64_t shadow_root(struct shadow *shadow)
{
	const struct space *space = current_task()->space;

	DEBUG_ASSERT(kernel_lock_is_held());
	if (shadow->root)
		return to_physical(shadow->root);
	next_table = &shadow->tables;
	shadow->root = copy_table(space->root);
	FOR_EACH_CODE(code, &space->profile->code, 0, UINT64_MAX)
		if (traced_file(code))
			trap_code(shadow->root, code, traced_file(code));
	return to_physical(shadow->root);
}
