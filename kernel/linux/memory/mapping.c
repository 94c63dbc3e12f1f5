/* System calls that create, move and remove mappings. */
#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/memory/vm.h"

/*
 * A program may reserve as much as a large Linux machine would allow, however small this one is.
 * Only the pages that it touches use memory.
 */
#define OVERCOMMIT (256 * GIB)

/* MAP_SHARED_VALIDATE refuses any other flag, such as MAP_SYNC. */
#define KNOWN_FLAGS                                                                            \
	(uint32_t)(MAP_TYPE | MAP_FIXED | MAP_ANONYMOUS | MAP_32BIT | MAP_DENYWRITE |          \
		   MAP_EXECUTABLE | MAP_LOCKED | MAP_NORESERVE | MAP_POPULATE | MAP_NONBLOCK | \
		   MAP_STACK)

static bool exceeds_overcommit(uint64_t size)
{
	return size > memory_total() + OVERCOMMIT;
}

static bool usable(uint64_t start, uint64_t size)
{
	return start >= VM_BOTTOM && user_range(start, size);
}

static bool vacant(struct vm *vm, uint64_t start, uint64_t size)
{
	return usable(start, size) && areas_avoid(vm, start, start + size);
}

/* An empty heap has no page, even if it starts in the middle of one. */
static uint64_t heap_top(const struct vm *vm, uint64_t end)
{
	return end > vm->heap_start ? align_up(end, PAGE_SIZE) : align_down(end, PAGE_SIZE);
}

long sys_brk(uint64_t end)
{
	struct vm *vm = current_process()->vm;
	uint64_t old_top = heap_top(vm, vm->heap_end), top = heap_top(vm, end);

	if (end < vm->heap_start || exceeds_overcommit(end - vm->heap_start) ||
	    (top > old_top && !vacant(vm, old_top, top - old_top)))
		return (long)vm->heap_end;
	if (top > old_top)
		vm_map(vm, &(struct area){.start = old_top,
					  .end = top,
					  .protection = PROT_READ | PROT_WRITE,
					  .flags = anonymous_area_flags()});
	else if (top < old_top)
		vm_unmap(vm, top, old_top);
	vm->heap_end = end;
	return (long)end;
}

static long choose_low_address(struct vm *vm, uint64_t size)
{
	uint64_t start = GIB;

	FOR_EACH_AREA(area, vm, start, start + size)
		start = area->end;
	return start + size <= 2 * GIB ? (long)start : -ENOMEM;
}

long vm_choose_address(struct vm *vm, uint64_t hint, uint64_t size, uint32_t flags)
{
	if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
		if (hint % PAGE_SIZE)
			return -EINVAL;
		if (!usable(hint, size))
			return hint < VM_BOTTOM ? -EPERM : -ENOMEM;
		return flags & MAP_FIXED_NOREPLACE && !vacant(vm, hint, size) ? -EEXIST
									      : (long)hint;
	}
	hint = align_down(hint, PAGE_SIZE);
	if (vacant(vm, hint, size))
		return (long)hint;
	if (flags & MAP_32BIT)
		return choose_low_address(vm, size);
	return (long)areas_find_gap(vm, size, size % HUGE_PAGE_SIZE ? PAGE_SIZE : HUGE_PAGE_SIZE)
		       ?: -ENOMEM;
}

/* Leaves the area without a node for /dev/zero. */
static long back_by_file(struct area *area, int descriptor)
{
	struct file *file = descriptor_file(descriptor);

	if (!file || file->flags & O_PATH)
		return -EBADF;
	bool is_sealed = file->node->seals & WRITE_SEALS;

	if (area->flags & AREA_SHARED && (!file_writes(file) || is_sealed))
		area->flags |= AREA_NEVER_WRITE;
	if (!file_reads(file) || (area->flags & AREA_NEVER_WRITE && area->protection & PROT_WRITE))
		return is_sealed && file_writes(file) ? -EPERM : -EACCES;
	if (file->operations == &zero_operations)
		return 0;
	if (!S_ISREG(file->node->mode) || file->node->generator)
		return -ENODEV;
	area->node = file->node;
	return area->offset > FILE_MAX_SIZE ? -EOVERFLOW : 0;
}

long sys_mmap(uint64_t hint, uint64_t size, uint32_t protection, uint32_t flags, int descriptor,
	      uint64_t offset)
{
	struct vm *vm = current_process()->vm;
	bool shared = flags & MAP_SHARED;
	struct area area = {.protection = protection & PROT_ANY,
			    .flags = shared                  ? AREA_SHARED
				     : flags & MAP_GROWSDOWN ? AREA_STACK
							     : 0,
			    .offset = offset};
	struct node *unnamed = NULL;

	if (!(flags & MAP_ANONYMOUS) && !descriptor_file(descriptor))
		return -EBADF;
	if ((flags & MAP_TYPE) == MAP_SHARED_VALIDATE && flags & ~KNOWN_FLAGS)
		return -EOPNOTSUPP;
	if (!size || offset % PAGE_SIZE || !(flags & (MAP_SHARED | MAP_PRIVATE)) ||
	    (flags & MAP_GROWSDOWN && (shared || !(flags & MAP_ANONYMOUS))))
		return -EINVAL;
	if (size > USER_END || vm->area_count >= VM_MAX_AREAS || flags & MAP_HUGETLB ||
	    (exceeds_overcommit(size) && protection & PROT_WRITE && !(flags & MAP_NORESERVE)))
		return -ENOMEM;
	size = align_up(size, PAGE_SIZE);
	long start = (flags & MAP_ANONYMOUS ? 0 : back_by_file(&area, descriptor))
			     ?: vm_choose_address(vm, hint, size, flags);

	if (start < 0)
		return start;
	area.start = (uint64_t)start;
	area.end = area.start + size;
	if (shared && !area.node) {
		area.node = unnamed = node_create(S_IFREG | S_IRUSR | S_IWUSR);
		area.offset = 0;
		contents_resize(unnamed, size);
	}
	if (!area.node)
		area.flags |= flags & MAP_STACK ? AREA_THREAD_STACK : anonymous_area_flags();
	vm_map(vm, &area);
	node_put(unnamed);
	if (flags & (MAP_POPULATE | MAP_LOCKED))
		vm_populate(vm, area.start, area.end, true);
	return start;
}

long sys_munmap(uint64_t start, uint64_t size)
{
	if (start % PAGE_SIZE || !size || !user_range(start, size))
		return -EINVAL;
	vm_unmap(current_process()->vm, start, align_up(start + size, PAGE_SIZE));
	return 0;
}

/* Returns a copy of the area at `model_address`, moved to a new range. */
static struct area area_like(struct vm *vm, uint64_t model_address, uint64_t start, uint64_t size)
{
	struct area area = *area_at(vm, model_address);

	area.offset += model_address - area.start;
	area.start = start;
	area.end = start + size;
	return area;
}

static long move_area(struct vm *vm, uint64_t start, uint64_t old_size, uint64_t size, long to)
{
	if (to < 0)
		return to;
	struct area area = area_like(vm, start, (uint64_t)to, size);

	if (area.start < start + old_size && start < area.end)
		return -EINVAL;
	vm_map(vm, &area);
	tables_move(vm, start, start + min_u64(old_size, size), area.start);
	vm_unmap(vm, start, start + old_size);
	return to;
}

long sys_mremap(uint64_t start, uint64_t old_size, uint64_t size, uint32_t flags, uint64_t to)
{
	struct vm *vm = current_process()->vm;

	old_size = align_up(old_size, PAGE_SIZE);
	size = align_up(size, PAGE_SIZE);
	if (start % PAGE_SIZE || !old_size || !size || flags == MREMAP_FIXED ||
	    flags & ~(uint32_t)(MREMAP_MAYMOVE | MREMAP_FIXED))
		return -EINVAL;
	struct area *area = area_at(vm, start);

	if (!area || !user_range(start, old_size) || min_u64(old_size, size) > area->end - start)
		return -EFAULT;
	if (exceeds_overcommit(size))
		return -ENOMEM;
	if (flags & MREMAP_FIXED)
		return move_area(vm, start, old_size, size,
				 vm_choose_address(vm, to, size, MAP_FIXED));
	if (size < old_size) {
		vm_unmap(vm, start + size, start + old_size);
	} else if (size > old_size) {
		if (!vacant(vm, start + old_size, size - old_size))
			return flags ? move_area(vm, start, old_size, size,
						 vm_choose_address(vm, 0, size, 0))
				     : -ENOMEM;
		struct area more = area_like(vm, start, start + old_size, size - old_size);

		more.offset += old_size;
		vm_map(vm, &more);
	}
	return (long)start;
}
