#include "kernel/run/variation.h"

#include "kernel/core/random.h"
#include "kernel/mm/memory.h"

#define SLICE_NS        4000000
#define BLOCK_ALIGNMENT 16 /* of the stack, and of what malloc returns */

static uint32_t draw(uint64_t *state, uint64_t limit, uint64_t step)
{
	return (uint32_t)align_down(random_word(state) % limit, step);
}

struct variation variation_of(uint64_t seed, uint32_t number)
{
	struct variation variation = {.seed = seed, .slice_ns = SLICE_NS};
	uint64_t state = seed ^ (uint64_t)number << 32;

	if (!number)
		return variation;
	variation.seed = random_word(&state);
	variation.slice_ns = SLICE_NS / 2 + draw(&state, SLICE_NS, 1);
	variation.stack = draw(&state, 2 * PAGE_SIZE, BLOCK_ALIGNMENT);
	variation.heap = draw(&state, HUGE_PAGE_SIZE, BLOCK_ALIGNMENT);
	variation.program = draw(&state, HUGE_PAGE_SIZE, PAGE_SIZE);
	variation.mappings = draw(&state, HUGE_PAGE_SIZE, PAGE_SIZE);
	variation.physical = draw(&state, HUGE_PAGE_SIZE, PAGE_SIZE);
	return variation;
}
