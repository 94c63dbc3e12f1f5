/*
 * Physical pages, by the buddy system. RAM is taken a huge page ("chunk") at a time, in order, so
 * that starting and rewinding cost nothing for memory that a run never uses. Each NUMA node has
 * its own free lists, and a CPU takes pages from its own node while that has any.
 */
#include <string.h>
#include <sys/queue.h>

#include "arch/x86/cpu.h"
#include "boot/boot.h"
#include "kernel/core/assert.h"
#include "kernel/core/cpu.h"
#include "kernel/mm/memory.h"
#include "kernel/mm/page.h"
#include "kernel/mm/stack.h"

struct free_block {
	LIST_ENTRY(free_block) link;
};

static struct memory_range ram[BOOT_MAX_RANGES];
static size_t ram_count;
static uint64_t total, chunk_count;
static struct page *pages;   /* by page number; valid only in chunks that are taken */
static uint8_t *chunk_nodes; /* 0 until a chunk is taken, and then its node plus 1 */

static struct {
	uint64_t used;
	struct pool {
		size_t range; /* where the node's next chunk comes from */
		uint64_t next;
		LIST_HEAD(, free_block) free[HUGE_PAGE_ORDER + 1];
	} pools[MAX_NODES];
} run;

/* Until all RAM is in the direct map, only memory below `limit` can be handed out. */
static void *boot_alloc_below(size_t size, uint64_t limit)
{
	uint64_t alignment = size >= KERNEL_STACK_SIZE ? KERNEL_STACK_SIZE : PAGE_SIZE;

	for (struct memory_range *range = ram; range < ram + ram_count; range++) {
		uint64_t start = align_up(range->start, alignment);

		if (start + size <= min_u64(range->end, limit)) {
			range->start = align_up(start + size, PAGE_SIZE);
			return to_virtual(start);
		}
	}
	panic("the machine has too little memory; try a larger --memory");
}

void *boot_alloc(size_t size)
{
	return memset(boot_alloc_below(size, UINT64_MAX), 0, size);
}

void *boot_alloc_uncleared(size_t size)
{
	return boot_alloc_below(size, UINT64_MAX);
}

static void *boot_alloc_table(void)
{
	return memset(boot_alloc_below(PAGE_SIZE, 4 * GIB), 0, PAGE_SIZE);
}

void memory_start(const struct memory_range *ranges, size_t count)
{
	ram_count = count;
	memcpy(ram, ranges, count * sizeof(*ranges));
	paging_start(boot_alloc_table);
	for (size_t i = 0; i < count; i++) {
		paging_map_memory(ranges[i].start, ranges[i].end);
		chunk_count = max_u64(chunk_count, ranges[i].end / HUGE_PAGE_SIZE);
		total += ranges[i].end - ranges[i].start;
	}
	chunk_nodes = boot_alloc(chunk_count);
	pages = boot_alloc_uncleared(chunk_count * PTES_PER_TABLE * sizeof(*pages));
}

void memory_rewind(void)
{
	memset(&run, 0, sizeof(run));
	memset(chunk_nodes, 0, chunk_count);
	heap_rewind();
	stack_rewind(chunk_count * HUGE_PAGE_SIZE);
	total = 0;
	for (size_t i = 0; i < ram_count; i++) {
		uint64_t start = align_up(ram[i].start, HUGE_PAGE_SIZE);

		total += max_u64(align_down(ram[i].end, HUGE_PAGE_SIZE), start) - start;
	}
}

uint64_t memory_total(void)
{
	return total;
}

uint64_t memory_free(void)
{
	return total - run.used;
}

struct page *page_of(const void *block)
{
	uint64_t address = to_physical(block), chunk = address / HUGE_PAGE_SIZE;

	return chunk < chunk_count && chunk_nodes[chunk] ? &pages[address / PAGE_SIZE] : NULL;
}

static void add_free(struct pool *pool, struct free_block *block, unsigned order)
{
	pages[to_physical(block) / PAGE_SIZE] =
		(struct page){.order = (uint8_t)order, .is_free = true};
	LIST_INSERT_HEAD(&pool->free[order], block, link);
}

static bool take_chunk(unsigned node)
{
	struct pool *pool = &run.pools[node];

	while (pool->range < ram_count) {
		const struct memory_range *range = &ram[pool->range];
		uint64_t start = align_up(max_u64(pool->next, range->start), HUGE_PAGE_SIZE), end;

		if (start + HUGE_PAGE_SIZE > range->end) {
			pool->range++;
			pool->next = 0;
		} else if (topology_node_at(start, &end) != node) {
			pool->next = min_u64(end, range->end);
		} else {
			pool->next = start + HUGE_PAGE_SIZE;
			chunk_nodes[start / HUGE_PAGE_SIZE] = (uint8_t)(node + 1);
			add_free(pool, to_virtual(start), HUGE_PAGE_ORDER);
			return true;
		}
	}
	return false;
}

ALWAYS_INLINE void *alloc_on(unsigned node, unsigned order)
{
	struct pool *pool = &run.pools[node];
	unsigned found = order;

	while (found < HUGE_PAGE_ORDER && LIST_EMPTY(&pool->free[found]))
		found++;
	if (LIST_EMPTY(&pool->free[found]) && !take_chunk(node))
		return NULL;
	struct free_block *block = LIST_FIRST(&pool->free[found]);

	LIST_REMOVE(block, link);
	while (found-- > order)
		add_free(pool, (void *)((char *)block + (PAGE_SIZE << found)), found);
	pages[to_physical(block) / PAGE_SIZE] =
		(struct page){.references = 1, .order = (uint8_t)order};
	run.used += PAGE_SIZE << order;
	return block;
}

void *pages_alloc(unsigned order)
{
	unsigned local = this_cpu()->topology.node, node = local;
	void *block;

	DEBUG_ASSERT(order <= HUGE_PAGE_ORDER);
	while (!(block = alloc_on(node, order)) &&
	       (node = (node + 1) % topology_node_count()) != local)
		continue;
	return block;
}

void *page_zeroed(void)
{
	void *page = pages_alloc(0);

	return page ? memset(page, 0, PAGE_SIZE) : NULL;
}

void pages_split(void *block)
{
	struct page *first = page_of(block);
	size_t count = BIT(first->order);

	for (size_t i = 0; i < count; i++)
		first[i] = (struct page){.references = first->references};
}

/* A buddy's first page always starts a block, so its description is never stale. */
static void release(uint64_t address, unsigned order)
{
	run.used -= PAGE_SIZE << order;
	for (; order < HUGE_PAGE_ORDER; order++) {
		uint64_t buddy = address ^ (PAGE_SIZE << order);
		const struct page *page = &pages[buddy / PAGE_SIZE];

		if (!page->is_free || page->order != order)
			break;
		LIST_REMOVE((struct free_block *)to_virtual(buddy), link);
		address &= buddy;
	}
	add_free(&run.pools[chunk_nodes[address / HUGE_PAGE_SIZE] - 1], to_virtual(address), order);
}

void pages_get(const void *block)
{
	struct page *page = page_of(block);

	if (page)
		page->references++;
}

void pages_put(const void *block)
{
	struct page *page = page_of(block);

	if (!page)
		return;
	ASSERT(page->references);
	if (--page->references == 0)
		release(to_physical(block), page->order);
}

bool pages_shared(const void *block)
{
	const struct page *page = page_of(block);

	return !page || page->references > 1;
}
