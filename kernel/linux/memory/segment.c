/* System V shared memory, which PostgreSQL needs. A segment is a file without a name. */
#include <linux/shm.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/memory/vm.h"

#define SHM_DEST 01000 /* in the mode of a segment that has been removed */

struct segment {
	int id, key, creator;
	bool is_removed; /* it goes once nothing is attached */
	struct node *node;
	LIST_ENTRY(segment) in_all;
};

static LIST_HEAD(, segment) segments;

/* Finds a segment by its key, or else by its ID, and frees the dead ones that it passes. */
static struct segment *find(int key, int id)
{
	for (struct segment *segment = LIST_FIRST(&segments), *next; segment; segment = next) {
		next = LIST_NEXT(segment, in_all);
		if (segment->is_removed && LIST_EMPTY(&segment->node->areas)) {
			LIST_REMOVE(segment, in_all);
			node_put(segment->node);
			heap_free(segment);
		} else if (key ? segment->key == key : segment->id == id) {
			return segment;
		}
	}
	return NULL;
}

static void free_dead(void)
{
	find(IPC_PRIVATE, 0);
}

long sys_shmget(int key, size_t size, uint32_t flags)
{
	static int last_id;
	struct segment *segment = find(key, 0);

	if (segment && flags & IPC_CREAT && flags & IPC_EXCL)
		return -EEXIST;
	if (segment)
		return size > segment->node->size ? -EINVAL : segment->id;
	if (key && !(flags & IPC_CREAT))
		return -ENOENT;
	if (!size || size > FILE_MAX_SIZE || flags & SHM_HUGETLB)
		return -EINVAL;
	segment = NEW(struct segment);
	*segment = (struct segment){.id = ++last_id,
				    .key = key,
				    .creator = current_process()->id,
				    .node = node_create_owned(S_IFREG)};
	segment->node->mode |= flags & EVERYTHING;
	contents_resize(segment->node, size);
	LIST_INSERT_HEAD(&segments, segment, in_all);
	return segment->id;
}

long sys_shmat(int id, uint64_t address, int flags)
{
	const struct segment *segment = find(IPC_PRIVATE, id);
	struct vm *vm = current_process()->vm;

	if (!segment || (address % PAGE_SIZE && !(flags & SHM_RND)) ||
	    flags & ~(SHM_RND | SHM_RDONLY))
		return -EINVAL;
	uint64_t size = align_up(segment->node->size, PAGE_SIZE);
	long start = vm_choose_address(vm, align_down(address, PAGE_SIZE), size,
				       address ? MAP_FIXED_NOREPLACE : 0);
	bool writes = !(flags & SHM_RDONLY);

	if (start < 0)
		return address ? -EINVAL : start;
	vm_map(vm,
	       &(struct area){.start = (uint64_t)start,
			      .end = (uint64_t)start + size,
			      .protection = writes ? PROT_READ | PROT_WRITE : PROT_READ,
			      .flags = AREA_SHARED | AREA_SEGMENT | (writes ? 0 : AREA_NEVER_WRITE),
			      .node = segment->node});
	return start;
}

long sys_shmdt(uint64_t address)
{
	const struct area *area = area_at(current_process()->vm, address);

	if (!area || !(area->flags & AREA_SEGMENT) || area->start != address || area->offset)
		return -EINVAL;
	sys_munmap(address, area->node->size);
	free_dead();
	return 0;
}

static long status_out(const struct segment *segment, uint64_t address)
{
	const struct node *node = segment->node;
	const struct area *area;
	struct shmid64_ds status;

	memset(&status, 0, sizeof(status));
	status.shm_perm.key = segment->key;
	status.shm_perm.uid = status.shm_perm.cuid = node->owner.user;
	status.shm_perm.gid = status.shm_perm.cgid = node->owner.group;
	status.shm_perm.mode = (node->mode & EVERYTHING) | (segment->is_removed ? SHM_DEST : 0);
	status.shm_segsz = node->size;
	status.shm_ctime = node->modified.tv_sec;
	status.shm_cpid = segment->creator;
	LIST_FOREACH(area, &node->areas, of_node)
		status.shm_nattch++;
	return copy_out(address, &status, sizeof(status));
}

long sys_shmctl(int id, int command, uint64_t address)
{
	struct segment *segment = find(IPC_PRIVATE, id);

	if (!segment || (command != IPC_STAT && command != IPC_RMID))
		return -EINVAL;
	if (command == IPC_STAT)
		return status_out(segment, address);
	segment->is_removed = true;
	segment->key = IPC_PRIVATE;
	free_dead();
	return 0;
}
