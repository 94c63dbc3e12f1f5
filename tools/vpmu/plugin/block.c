/* Describes a block while QEMU translates it. */
#include "tools/vpmu/plugin/block.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tools/vpmu/core/cache.h"

static struct block *_Atomic newest_block; /* any CPU's thread adds to the list */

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

static void add_timing(struct draft *draft, struct step *step, const struct decoded *decoded)
{
	struct block *block = &draft->block;
	uint64_t longest = (uint64_t)block->longest + decoded->slots;

	step->memory = (uint8_t)decoded->memory;
	memcpy(step->address, decoded->address, sizeof(step->address));
	step->loads = decoded->loads;
	step->stores = decoded->stores;
	step->scale = decoded->scale;
	step->displacement = decoded->displacement;
	block->slots += decoded->slots;
	block->decider = decoded->decider;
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
	struct block *block = core_allocate(1, sizeof(*block) + operations + steps);

	*block = draft->block;
	block->steps = (struct step *)(block->operations + block->operation_count);
	memcpy(block->operations, draft->operations, operations);
	memcpy(block->steps, draft->steps, steps);
	block->older = atomic_exchange(&newest_block, block);
	return block;
}

void block_free_all(void)
{
	for (struct block *block = atomic_exchange(&newest_block, NULL), *older; block;
	     block = older) {
		older = block->older;
		free(block);
	}
}
