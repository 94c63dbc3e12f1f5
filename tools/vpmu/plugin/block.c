/* Describes a block while QEMU translates it. */
#include "tools/vpmu/plugin/block.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Only what is used takes memory. QEMU drops its translations when they fill at most 2 GiB. */
#define ARENA_SIZE (4 * GIB)

/*
 * Blocks lie side by side, and their steps elsewhere, so that the callback for each block finds it
 * in the host's caches and TLB.
 */
static struct arena {
	char *memory;
	size_t used;
} block_arena, step_arena;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* any CPU's thread may translate */

static void *arena_take(struct arena *arena, size_t size)
{
	if (!arena->memory) {
		arena->memory = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		madvise(arena->memory, ARENA_SIZE, MADV_HUGEPAGE);
	}
	if (arena->memory == MAP_FAILED || arena->used + size > ARENA_SIZE) {
		fputs("vpmu: no memory is left for translated code\n", stderr);
		_Exit(1);
	}
	char *taken = arena->memory + arena->used;
	arena->used += align_up(size, alignof(struct block));
	return taken;
}

void block_begin(struct draft *draft)
{
	draft->block = (struct block){0};
	draft->unsaved = draft->awaited = 0;
}

/*
 * QEMU 7.2 saves a register only with the value that it has at the next access to memory. Returns
 * true if that leaves an earlier prefetch without its address.
 */
static bool hides_prefetch(struct draft *draft, const struct decoded *decoded)
{
	uint64_t written = 0;

	if (decoded->memory == MEMORY_PREFETCH)
		draft->awaited |=
			draft->unsaved & (BIT(decoded->address[0]) | BIT(decoded->address[1]));
	else if (decoded->memory != MEMORY_NONE)
		draft->unsaved = draft->awaited = 0;
	for (const struct operation *each = decoded->operations;
	     each < decoded->operations + decoded->count; each++)
		written |= BIT(each->result) |
			   (each->wide_result < OPERAND_MEMORY ? BIT(each->wide_result) : 0);
	draft->unsaved |= written;
	return draft->awaited & written;
}

static bool writes_flags(const struct operation *operation)
{
	return operation->result == OPERAND_FLAGS || operation->wide_result == OPERAND_FLAGS;
}

/* The time of a comparison matters only if its branch is mispredicted, so it is left until then. */
static void fuse_comparison(struct draft *draft, struct step *branch)
{
	struct block *block = &draft->block;

	block->inherits_flags = true;
	for (size_t i = 0; i < block->operation_count; i++)
		block->inherits_flags &= !writes_flags(&draft->operations[i]);
	if (block->inherits_flags || branch[-1].operations == block->operation_count)
		return;

	const struct operation *last = &draft->operations[block->operation_count - 1];
	if (last->result != OPERAND_FLAGS || last->wide_result != OPERAND_DISCARD ||
	    last->wide_input != OPERAND_NONE || last->latency != 1)
		return;
	memcpy(block->deciders, last->inputs, sizeof(block->deciders));
	branch->operations = --block->operation_count;
}

static void add_timing(struct draft *draft, struct step *step, const struct decoded *decoded)
{
	struct block *block = &draft->block;
	/* A conditional branch shares the slot of the instruction before it. */
	unsigned slots = decoded->slots || block->instructions ? decoded->slots : 1;
	uint64_t longest = (uint64_t)block->longest + slots;

	step->memory = (uint8_t)decoded->memory;
	memcpy(step->address, decoded->address, sizeof(step->address));
	step->loads = decoded->loads;
	step->stores = decoded->stores;
	step->is_plain_string = decoded->is_plain_string;
	step->scale = decoded->scale;
	step->displacement = decoded->displacement;
	block->slots += slots;
	block->deciders[0] = block->deciders[1] = decoded->decider;
	if (decoded->decider == OPERAND_FLAGS && !decoded->slots)
		fuse_comparison(draft, step);
	block->tlb = (uint8_t)decoded->tlb;
	for (unsigned i = 0; i < decoded->count; i++) {
		draft->operations[block->operation_count++] = decoded->operations[i];
		longest += (uint64_t)decoded->operations[i].latency * WIDTH_MAX;
	}
	block->longest = hides_prefetch(draft, decoded)
				 ? MUST_BE_STEPPED
				 : (uint32_t)min_u64(longest, MUST_BE_STEPPED);
}

void block_add(struct draft *draft, const struct uarch *uarch, const uint8_t *bytes, size_t size)
{
	struct block *block = &draft->block;
	struct step *step = &draft->steps[block->instructions];

	*step = (struct step){
		.offset = block->size, .operations = block->operation_count, .slots = block->slots};
	if (uarch) {
		struct decoded decoded = decode(uarch, bytes, size, block->instructions);

		add_timing(draft, step, &decoded);
	}
	block->last = block->size;
	block->size = (uint16_t)(block->size + size);
	block->instructions++;
}

struct block *block_keep(const struct draft *draft)
{
	size_t operations = draft->block.operation_count * sizeof(struct operation);
	size_t steps = draft->block.instructions * sizeof(struct step);

	pthread_mutex_lock(&lock);
	struct block *block =
		arena_take(&block_arena, offsetof(struct block, operations) + operations);
	struct step *kept_steps = arena_take(&step_arena, steps);
	pthread_mutex_unlock(&lock);

	memcpy(block, &draft->block, offsetof(struct block, operations));
	memcpy(block->operations, draft->operations, operations);
	block->steps = memcpy(kept_steps, draft->steps, steps);
	return block;
}

void block_free_all(void)
{
	block_arena.used = step_arena.used = 0;
}
