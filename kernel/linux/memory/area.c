/* The areas of an address space, in a red-black tree ordered by address. */
#include "kernel/linux/files/node.h"
#include "kernel/linux/memory/vm.h"

static int compare_ends(const struct area *a, const struct area *b)
{
	return compare_u64(a->end, b->end);
}

#undef RB_AUGMENT
#define RB_AUGMENT(area) gaps_summarize(area)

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
	DEBUG_ASSERT(model->start < model->end && (model->start | model->end) % PAGE_SIZE == 0);
	DEBUG_ASSERT(areas_avoid(vm, model->start, model->end));
	struct area *area = NEW(struct area);

	*area = *model;
	area->vm = vm;
	if (area->node) {
		node_get(area->node);
		LIST_INSERT_HEAD(&area->node->areas, area, of_node);
	}
	RB_INSERT(area_tree, &vm->areas, area);
	gaps_update(area);
	vm->area_count++;
}

void area_remove(struct vm *vm, struct area *area)
{
	struct area *parent = RB_PARENT(area, in_vm);

	RB_REMOVE(area_tree, &vm->areas, area);
	gaps_update(parent);
	vm->area_count--;
	vm->recent = NULL;
	if (area->node) {
		LIST_REMOVE(area, of_node);
		node_put(area->node);
	}
	heap_free(area);
}

void area_set_start(struct area *area, uint64_t start)
{
	if (area->node)
		area->offset += start - area->start;
	area->start = start;
	gaps_update(area);
}

static void split_at(struct vm *vm, uint64_t address)
{
	struct area *upper = area_at(vm, address);

	if (!upper || upper->start == address)
		return;
	struct area lower = *upper;

	lower.end = address;
	area_set_start(upper, address);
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
		uint64_t joined_start = lower->start;

		area_remove(vm, lower);
		area_set_start(upper, joined_start);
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
