/* Creates, copies and changes address spaces, keeping areas and page tables in step. */
#include "kernel/linux/memory/vm.h"

#include "kernel/linux/files/node.h"
#include "kernel/linux/process/process.h"
#include "kernel/profile/profile.h"
#include "kernel/profile/thread.h"

struct vm *vm_create(void)
{
	struct vm *vm = NEW(struct vm);

	if (!profile_init_space(&vm->space))
		out_of_memory();
	vm->users = 1;
	return vm;
}

struct vm *vm_fork(struct vm *parent)
{
	struct vm *vm = vm_create();

	vm->map_top = parent->map_top;
	vm->heap_start = parent->heap_start;
	vm->heap_end = parent->heap_end;
	vm->arguments = parent->arguments;
	vm->environment = parent->environment;
	vm->strings_end = parent->strings_end;
	FOR_EACH_AREA(area, parent, 0, USER_END) {
		if (area->flags & AREA_DROP_ON_FORK)
			continue;
		area_add(vm, area);
		if (!(area->flags & AREA_WIPE_ON_FORK))
			tables_share(vm, parent, area);
	}
	space_flush(&parent->space, 0, USER_END);
	return vm;
}

void vm_put(struct vm *vm)
{
	ASSERT(vm->users);
	if (--vm->users)
		return;
	tables_clear(vm, 0, USER_END + PAGE_SIZE);
	while (!RB_EMPTY(&vm->areas))
		area_remove(vm, RB_ROOT(&vm->areas));
	profile_destroy_space(&vm->space);
	heap_free(vm);
}

void vm_map(struct vm *vm, const struct area *model)
{
	vm_unmap(vm, model->start, model->end);
	area_add(vm, model);
	if (model->protection & PROT_EXEC)
		area_announce(model);
	area_announce_data(vm, model);
	areas_join(vm, model->start, model->end);
}

void vm_unmap(struct vm *vm, uint64_t start, uint64_t end)
{
	DEBUG_ASSERT(vm == current_process()->vm);
	if (areas_avoid(vm, start, end))
		return;
	areas_split(vm, start, end);
	for (struct area *area; (area = area_from(vm, start)) && area->start < end;) {
		if (area->protection & PROT_EXEC)
			profile_unmap_code(area->start, area->end);
		area_remove(vm, area);
	}
	tables_clear(vm, start, end);
}

void vm_forget_file(const struct node *node, uint64_t start, uint64_t end, uint32_t flags)
{
	const struct area *area;

	LIST_FOREACH(area, &node->areas, of_node) {
		uint64_t first = start - min_u64(start, area->offset);
		uint64_t last = min_u64(end - min_u64(end, area->offset), area->end - area->start);

		if ((area->flags & flags) == flags && first < last)
			tables_clear(area->vm, area->start + first, area->start + last);
	}
}
