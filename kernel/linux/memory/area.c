#include "kernel/linux/files/node.h"
#include "kernel/linux/memory/vm.h"

static int compare_ends(const struct area *a, const struct area *b)
{
	return a->end < b->end ? -1 : a->end > b->end;
}

RB_GENERATE_INTERNAL(area_tree, area, in_vm, compare_ends, static inline)

struct area *area_from(struct vm *vm, uint64_t address)
{
	struct area key;

	key.end = min_u64(address, USER_END) + 1;
	return RB_NFIND(area_tree, &vm->areas, &key);
}

struct area *area_next(struct area *area)
{
	return RB_NEXT(area_tree, NULL, area);
}

void area_add(struct vm *vm, const struct area *model)
{
	struct area *area = NEW(struct area);

	*area = *model;
	if (area->node)
		node_get(area->node)->areas++;
	RB_INSERT(area_tree, &vm->areas, area);
	vm->area_count++;
}

void area_remove(struct vm *vm, struct area *area)
{
	RB_REMOVE(area_tree, &vm->areas, area);
	vm->area_count--;
	vm->recent = NULL;
	if (area->node) {
		area->node->areas--;
		node_put(area->node);
	}
	heap_free(area);
}

static void split_at(struct vm *vm, uint64_t address)
{
	struct area *upper = area_at(vm, address);

	if (!upper || upper->start == address)
		return;
	struct area lower = *upper;

	lower.end = address;
	upper->offset += address - upper->start;
	upper->start = address;
	area_add(vm, &lower);
}

void areas_split(struct vm *vm, uint64_t start, uint64_t end)
{
	split_at(vm, start);
	split_at(vm, end);
}

static bool continues(const struct area *lower, const struct area *upper)
{
	return lower->end == upper->start && lower->protection == upper->protection &&
	       lower->flags == upper->flags && lower->node == upper->node &&
	       (!lower->node || lower->offset + (lower->end - lower->start) == upper->offset);
}

void areas_join(struct vm *vm, uint64_t start, uint64_t end)
{
	struct area *upper;

	for (struct area *lower = area_from(vm, start - 1);
	     lower && lower->end <= end && (upper = area_next(lower)); lower = upper) {
		if (!continues(lower, upper))
			continue;
		upper->start = lower->start;
		upper->offset = lower->offset;
		area_remove(vm, lower);
	}
}

bool areas_cover(struct vm *vm, uint64_t start, uint64_t end)
{
	for (struct area *area = area_from(vm, start); start < end; area = area_next(area)) {
		if (!area || area->start > start)
			return false;
		start = area->end;
	}
	return true;
}

bool areas_avoid(struct vm *vm, uint64_t start, uint64_t end)
{
	struct area *area = area_from(vm, start);

	return !area || area->start >= end;
}

uint64_t areas_find_gap(struct vm *vm, uint64_t size, uint64_t alignment)
{
	if (!vm->search_top || size <= vm->largest_skipped) {
		vm->search_top = vm->map_top;
		vm->largest_skipped = 0;
	}
	struct area *above = area_from(vm, vm->search_top);
	struct area *below =
		above ? RB_PREV(area_tree, NULL, above) : RB_MAX(area_tree, &vm->areas);

	for (;; above = below, below = RB_PREV(area_tree, NULL, below)) {
		uint64_t top = above ? min_u64(above->start, vm->search_top) : vm->search_top;
		uint64_t bottom = below ? below->end : VM_BOTTOM;

		vm->search_top = top;
		if (top - bottom >= size && align_down(top - size, alignment) >= bottom)
			return align_down(top - size, alignment);
		if (!below)
			return 0;
		vm->largest_skipped = max_u64(vm->largest_skipped, top - bottom);
	}
}
