/* Sends the host what the program made, changed or moved. */
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/linux/files/node.h"
#include "kernel/linux/linux.h"
#include "kernel/sched/run.h"

static void send_contents(const struct node *node)
{
	for (uint64_t offset = 0; offset < node->size; offset += PAGE_SIZE) {
		uint64_t hole = contents_skip_hole(node, offset) - offset;

		if (hole)
			link_send(WIRE_FILE_HOLE, &hole, sizeof(hole));
		offset += hole;
		if (offset < node->size)
			link_send(WIRE_FILE_DATA, contents_page(node, offset),
				  min_u64(PAGE_SIZE, node->size - offset));
	}
}

static void send_head(const char *path, uint32_t mode, uint64_t size)
{
	static char message[sizeof(struct wire_file) + PATH_MAX];
	struct wire_file *file = (struct wire_file *)message;
	size_t path_size = strlen(path) + 1;

	file->size = size;
	file->mode = mode;
	memcpy(file->path, path, path_size);
	link_send(WIRE_FILE, file, sizeof(*file) + path_size);
}

static void send_link(const char *path, uint32_t mode, const char *target)
{
	send_head(path, mode, strlen(target));
	link_send(WIRE_FILE_DATA, target, strlen(target));
}

static void send_entry(const struct entry *entry)
{
	static char buffer[PATH_MAX], first_buffer[PATH_MAX];
	struct node *node = entry->node;
	const char *path = entry_path(entry, buffer);

	if (!S_ISREG(node->mode) && !S_ISDIR(node->mode) && !S_ISLNK(node->mode))
		return;
	if (!path) {
		notice("%s is not sent back: its path is longer than %u bytes", entry->name,
		       PATH_MAX - 1);
		return;
	}
	if (node->is_unread) {
		notice("%s is not sent back: it could not be read", path);
		return;
	}
	if (node->sent_as) {
		send_link(path, WIRE_HARD_LINK, entry_path(node->sent_as, first_buffer));
		return;
	}
	node->sent_as = entry;
	if (S_ISLNK(node->mode)) {
		send_link(path, node->mode, node->target);
	} else {
		send_head(path, node->mode, node->size);
		send_contents(node);
	}
}

/* This walks the tree without recursion, because deep folders would overflow the stack. */
void linux_finish(void)
{
	ASSERT(kernel_lock_is_held());
	unsigned fresh_names = 0; /* names made by the program in the path of `entry` */

	if (!root_folder() || !run_is_shown())
		return;
	for (struct entry *entry = folder_from(root_folder(), 0); entry;) {
		struct entry *next = folder_from(entry->node, 0);

		fresh_names += entry->fresh;
		if (fresh_names || (entry->node->written && !entry->node->generated))
			send_entry(entry);
		for (; !next && entry; entry = LIST_FIRST(&entry->folder->names)) {
			fresh_names -= entry->fresh;
			next = entry_next(entry);
		}
		entry = next;
	}
}
