/*
 * Finding free addresses. Each area records the largest gap in its subtree, so a search skips the
 * parts of the tree that are full.
 */
#include "kernel/linux/memory/vm.h"

void gaps_summarize(struct area *area)
{
	const struct area *left = RB_LEFT(area, in_vm), *right = RB_RIGHT(area, in_vm);

	area->subtree.start = left ? left->subtree.start : area->start;
	area->subtree.end = right ? right->subtree.end : area->end;
	area->subtree.gap =
		max_u64(left ? max_u64(left->subtree.gap, area->start - left->subtree.end) : 0,
			right ? max_u64(right->subtree.gap, right->subtree.start - area->end) : 0);
}

void gaps_update(struct area *area)
{
	for (; area; area = RB_PARENT(area, in_vm))
		gaps_summarize(area);
}

static uint64_t highest_fit(uint64_t bottom, uint64_t top, uint64_t size, uint64_t alignment)
{
	uint64_t start = align_down(top - min_u64(size, top), alignment);

	return start >= bottom ? start : 0;
}

/* Finds the highest gap from `bottom` to `top`, where only areas of `tree` may lie. */
static uint64_t search(const struct area *tree, uint64_t bottom, uint64_t top, uint64_t size,
		       uint64_t alignment)
{
	if (!tree || bottom >= top)
		return highest_fit(bottom, top, size, alignment);
	if (tree->subtree.gap < size)
		return highest_fit(max_u64(bottom, tree->subtree.end), top, size, alignment)
			       ?: highest_fit(bottom, min_u64(top, tree->subtree.start), size,
					      alignment);

	uint64_t above =
		search(RB_RIGHT(tree, in_vm), max_u64(bottom, tree->end), top, size, alignment);

	return above
		       ?: search(RB_LEFT(tree, in_vm), bottom, min_u64(top, tree->start), size,
				 alignment);
}

uint64_t areas_find_gap(struct vm *vm, uint64_t size, uint64_t alignment)
{
	DEBUG_ASSERT(alignment && !(alignment & (alignment - 1)));
	return search(RB_ROOT(&vm->areas), VM_BOTTOM, vm->map_top, size, alignment);
}
