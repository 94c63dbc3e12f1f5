/* Seals, with which the maker of a memfd gives up the right to change it. */
#include "kernel/linux/files/file.h"
#include "kernel/linux/memory/vm.h"

#define ALL_SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | WRITE_SEALS)

static bool may_be_written_by_mapping(const struct node *node)
{
	const struct area *area;

	LIST_FOREACH(area, &node->areas, of_node) {
		if ((area->flags & (AREA_SHARED | AREA_NEVER_WRITE)) == AREA_SHARED)
			return true;
	}
	return false;
}

long seal_control(struct file *file, int command, uint32_t seals)
{
	struct node *node = file->node;

	if (!node->is_memfd)
		return -EINVAL;
	if (command == F_GET_SEALS)
		return node->seals;
	if (file_writes(file) && seals & ~(uint32_t)ALL_SEALS)
		return -EINVAL;
	if (!file_writes(file) || node->seals & F_SEAL_SEAL)
		return -EPERM;
	if (seals & ~node->seals & F_SEAL_WRITE && may_be_written_by_mapping(node))
		return -EBUSY;
	node->seals |= seals;
	return 0;
}
