/* System calls that change or inspect existing mappings. */
#include "kernel/linux/calls.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"
#include "kernel/profile/profile.h"

/* Returns the end of the range, or an error if any of it is not mapped. */
static long mapped_end(uint64_t start, uint64_t size)
{
	uint64_t end = align_up(start + size, PAGE_SIZE);

	if (start % PAGE_SIZE)
		return -EINVAL;
	return user_range(start, size) && areas_cover(current_process()->vm, start, end) ? (long)end
											 : -ENOMEM;
}

static void protect(struct vm *vm, struct area *area, uint32_t protection)
{
	uint32_t changes = area->protection ^ protection;

	if (changes & area->protection & PROT_EXEC)
		profile_unmap_code(area->start, area->end);
	area->protection = protection;
	if (changes & protection & PROT_EXEC)
		area_announce(area);
	if (changes)
		tables_protect(vm, area);
}

long sys_mprotect(uint64_t start, uint64_t size, uint32_t protection)
{
	struct vm *vm = current_process()->vm;
	long result = mapped_end(start, size);
	uint64_t end = (uint64_t)result;

	if (protection & ~(uint32_t)(PROT_ANY | PROT_GROWSDOWN))
		return -EINVAL;
	if (result < 0 || !size)
		return result < 0 ? result : 0;
	if (vm->area_count >= VM_MAX_AREAS)
		return -ENOMEM;
	if (protection & PROT_GROWSDOWN)
		start = area_from(vm, start)->start;
	FOR_EACH_AREA(area, vm, start, end) {
		if (area->flags & AREA_NEVER_WRITE && protection & PROT_WRITE)
			return -EACCES;
	}
	areas_split(vm, start, end);
	FOR_EACH_AREA(area, vm, start, end)
		protect(vm, area, protection & PROT_ANY);
	areas_join(vm, start, end);
	return 0;
}

static long set_flag(struct vm *vm, uint64_t start, uint64_t end, uint32_t flag, bool on)
{
	areas_split(vm, start, end);
	FOR_EACH_AREA(area, vm, start, end)
		area->flags = on ? area->flags | flag : area->flags & ~flag;
	areas_join(vm, start, end);
	return 0;
}

long sys_madvise(uint64_t start, uint64_t size, int advice)
{
	struct vm *vm = current_process()->vm;
	long result = mapped_end(start, size);
	uint64_t end = (uint64_t)result;

	if (result < 0)
		return result;
	switch (advice) {
	case MADV_DONTNEED:
	case MADV_FREE:
		tables_clear(vm, start, end);
		return 0;
	case MADV_HUGEPAGE:
	case MADV_NOHUGEPAGE:
		return set_flag(vm, start, end, AREA_HUGE, advice == MADV_HUGEPAGE);
	case MADV_DONTFORK:
	case MADV_DOFORK:
		return set_flag(vm, start, end, AREA_DROP_ON_FORK, advice == MADV_DONTFORK);
	case MADV_WIPEONFORK:
	case MADV_KEEPONFORK:
		return set_flag(vm, start, end, AREA_WIPE_ON_FORK, advice == MADV_WIPEONFORK);
	case MADV_POPULATE_READ:
	case MADV_POPULATE_WRITE:
		vm_populate(vm, start, end, advice == MADV_POPULATE_WRITE);
		return 0;
	case MADV_NORMAL ... MADV_WILLNEED:
	case MADV_MERGEABLE ... MADV_UNMERGEABLE:
	case MADV_DONTDUMP ... MADV_DODUMP:
	case MADV_COLD ... MADV_PAGEOUT:
		return 0;
	default:
		return -EINVAL;
	}
}

long sys_msync(uint64_t start, uint64_t size, int flags)
{
	long end = mapped_end(start, size);

	if (flags & ~(MS_ASYNC | MS_INVALIDATE | MS_SYNC) || (flags & MS_ASYNC && flags & MS_SYNC))
		return -EINVAL;
	return end < 0 ? end : 0;
}

/* Nothing is ever paged out, so locking only brings pages in. */
long sys_mlock(uint64_t address, uint64_t size)
{
	uint64_t start = align_down(address, PAGE_SIZE);
	long end = mapped_end(start, min_u64(size, USER_END) + (address - start));

	if (end < 0)
		return end;
	vm_populate(current_process()->vm, start, (uint64_t)end, true);
	return 0;
}

long sys_mlockall(int flags)
{
	if (flags & MCL_CURRENT && !(flags & MCL_ONFAULT))
		vm_populate(current_process()->vm, 0, USER_END, true);
	return 0;
}

long sys_mincore(uint64_t start, uint64_t size, uint64_t vector)
{
	long end = mapped_end(start, size);

	for (; (long)start < end; start += PAGE_SIZE) {
		uint8_t resident = tables_have_page(current_process()->vm, start);

		if (copy_out(vector++, &resident, sizeof(resident)))
			return -EFAULT;
	}
	return end < 0 ? end : 0;
}
