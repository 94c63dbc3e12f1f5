/* A hash table of basic blocks, and a buffer of taken branches. */
#include <string.h>

#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/cover/tally.h"
#include "kernel/cover/targets.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/log.h"

#define SLOT_BITS 16
#define SLOTS     BIT(SLOT_BITS)
#define MAX_USED  (SLOTS * 3 / 4)
#define MAX_STEPS ((NOTE_MAX_PAYLOAD - sizeof(struct cover_trace)) / sizeof(struct cover_step))

static struct cover_blocks *table; /* open addressing; a free slot has a count of 0 */
static size_t used;
static struct cover_trace *trace;
static size_t step_count;

void tally_start(enum cover_method method)
{
	table = boot_alloc(sizeof(*table) + SLOTS * sizeof(struct cover_block));
	table->part = COVER_BLOCKS;
	table->method = method;
	if (targets()->keeps_trace)
		trace = boot_alloc(NOTE_MAX_PAYLOAD);
}

static void log_blocks(void)
{
	size_t count = 0;

	for (struct cover_block *slot = table->blocks; count < used; slot++) {
		if (slot->count) {
			struct cover_block block = *slot;

			slot->count = 0;
			table->blocks[count++] = block;
		}
	}
	log_note(NOTE_COVERAGE, table, sizeof(*table) + count * sizeof(struct cover_block));
	memset(table->blocks, 0, count * sizeof(struct cover_block));
	used = 0;
}

static bool is_same(const struct cover_block *a, const struct cover_block *b)
{
	return !((a->start ^ b->start) | (a->end ^ b->end) | (a->to ^ b->to) | (a->file ^ b->file) |
		 (a->branched ^ b->branched));
}

/* Returns the block's slot, or the free one where it belongs. */
ALWAYS_INLINE struct cover_block *slot_of(const struct cover_block *block)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	size_t index =
		(block->start * GOLDEN_RATIO + (block->end << 32 ^ block->to)) * GOLDEN_RATIO >>
		(64 - SLOT_BITS);

	while (table->blocks[index].count && !is_same(&table->blocks[index], block))
		index = (index + 1) % SLOTS;
	return &table->blocks[index];
}

bool tally_again(const struct cover_block *block)
{
	struct cover_block *slot = slot_of(block);
	bool is_known = slot->count;

	slot->count += is_known;
	return is_known;
}

void tally_block(const struct cover_block *block)
{
	struct cover_block *slot = slot_of(block);

	if (slot->count++)
		return;
	*slot = *block;
	slot->count = 1;
	if (++used == MAX_USED)
		log_blocks();
}

static void log_steps(void)
{
	if (step_count)
		log_note(NOTE_TRACE, trace,
			 sizeof(*trace) + step_count * sizeof(struct cover_step));
	step_count = 0;
}

void tally_step(uint64_t from, uint64_t to)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	if (!trace)
		return;

	const struct task *task = current_task();

	if (step_count == MAX_STEPS || trace->tid != task->tid)
		log_steps();
	trace->pid = task->pid;
	trace->tid = task->tid;
	trace->steps[step_count++] = (struct cover_step){from, to};
}

void tally_finish(void)
{
	log_steps();
	log_blocks();
}
