/*
 * Finding free addresses. Each area records the largest gap in its subtree, so a search skips the
 * parts of the tree that are full.
 */
#include "kernel/linux/memory/vm.h"

static uint64_t distance(uint64_t low, uint64_t high)
{
	return high - min_u64(low, high);
}

/* The largest gap among a subtree's areas, or between them and either bound. */
static uint64_t largest_gap(const struct area *tree, uint64_t bottom, uint64_t top)
{
	return max_u64(tree->subtree.gap, max_u64(distance(bottom, tree->subtree.start),
						  distance(tree->subtree.end, top)));
}

void gaps_summarize(struct area *area)
{
	const struct area *left = RB_LEFT(area, in_vm), *right = RB_RIGHT(area, in_vm);

	area->subtree.start = left ? left->subtree.start : area->start;
	area->subtree.end = right ? right->subtree.end : area->end;
	area->subtree.gap = max_u64(left ? largest_gap(left, UINT64_MAX, area->start) : 0,
				    right ? largest_gap(right, area->end, 0) : 0);
}

void gaps_update(struct area *area)
{
	for (; area; area = RB_PARENT(area, in_vm))
		gaps_summarize(area);
}

/* Between `bottom` and `top` there are no areas but those of `tree`. */
static uint64_t search(const struct area *tree, uint64_t bottom, uint64_t top, uint64_t size,
		       uint64_t alignment)
{
	if (distance(bottom, top) < size || (tree && largest_gap(tree, bottom, top) < size))
		return 0;
	if (!tree)
		return align_down(top - size, alignment) >= bottom
			       ? align_down(top - size, alignment)
			       : 0;

	uint64_t above =
		search(RB_RIGHT(tree, in_vm), max_u64(bottom, tree->end), top, size, alignment);

	return above
		       ?: search(RB_LEFT(tree, in_vm), bottom, min_u64(top, tree->start), size,
				 alignment);
}

uint64_t areas_find_gap(struct vm *vm, uint64_t size, uint64_t alignment)
{
	return search(RB_ROOT(&vm->areas), VM_BOTTOM, vm->map_top, size, alignment);
}
