/* Tells the profiler what a new area holds, in a run that samples data addresses. */
#include "kernel/linux/files/node.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/profile/mapping.h"
#include "kernel/profile/profile.h"

static enum mapping_kind kind_of(const struct vm *vm, const struct area *area)
{
	if (area->node)
		return MAPPING_FILE;
	if (area->flags & AREA_STACK && area->end > vm->map_top)
		return MAPPING_STACK;
	if (area->flags & (AREA_STACK | AREA_THREAD_STACK))
		return MAPPING_THREAD_STACK;
	if (area->start == align_up(vm->heap_end, PAGE_SIZE))
		return MAPPING_HEAP;
	return area->protection ? MAPPING_ANONYMOUS : MAPPING_RESERVED;
}

void area_announce_data(const struct vm *vm, const struct area *area)
{
	char path[PATH_MAX];

	if (!profile_wants_mappings())
		return;
	profile_pause();
	struct note_mapping mapping = {
		.start = area->start,
		.end = area->end,
		.offset = area->node ? area->offset : 0,
		.inode = area->node && area->flags & AREA_SHARED ? area->node->number : 0,
		.kind = (uint16_t)kind_of(vm, area),
	};

	if (mapping.kind == MAPPING_STACK)
		mapping.start = min_u64(area->start, vm->map_top);
	profile_map_data(&mapping, area->node ? node_describe(area->node, path) : NULL);
	profile_resume();
}
