/* Describes a block while QEMU translates it. */
#include "tools/vpmu/plugin/block.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tools/vpmu/core/cache.h"

static struct block *_Atomic newest_block; /* any CPU's thread adds to the list */

void block_add(struct draft *draft, const struct uarch *uarch, const uint8_t *bytes, size_t size)
{
	struct block *block = &draft->block;
	struct step *step = &draft->steps[block->instructions];

	*step = (struct step){
		.offset = block->size, .operations = block->operation_count, .slots = block->slots};
	block->last = block->size;
	block->size = (uint16_t)(block->size + size);
	if (uarch) {
		struct decoded decoded = decode(uarch, bytes, size, block->instructions);

		step->memory = (uint8_t)decoded.memory;
		memcpy(step->address, decoded.address, sizeof(step->address));
		block->slots += decoded.slots;
		block->longest += decoded.slots;
		block->decider = decoded.decider;
		block->tlb = (uint8_t)decoded.tlb;
		for (unsigned i = 0; i < decoded.count; i++) {
			draft->operations[block->operation_count++] = decoded.operations[i];
			block->longest += (decoded.operations[i].latency * uarch->width);
		}
	}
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
