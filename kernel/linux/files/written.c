/* Sends the host what the program made, changed or moved. */
#include "kernel/link.h"
#include "kernel/linux/files/node.h"
#include "kernel/linux/linux.h"
#include "kernel/print.h"
#include "kernel/run.h"

static void send_contents(const struct node *node)
{
	if (S_ISLNK(node->mode)) {
		link_send(WIRE_FILE_DATA, node->target, node->size);
		return;
	}
	for (uint64_t offset = 0; offset < node->size; offset += PAGE_SIZE)
		link_send(WIRE_FILE_DATA, contents_page(node, offset),
			  min_u64(PAGE_SIZE, node->size - offset));
}

static void send_entry(const struct entry *entry)
{
	static char buffer[PATH_MAX], message[sizeof(struct wire_file) + PATH_MAX];
	struct wire_file *file = (struct wire_file *)message;
	const struct node *node = entry->node;
	const char *path = entry_path(entry, buffer);

	if (!S_ISREG(node->mode) && !S_ISDIR(node->mode) && !S_ISLNK(node->mode))
		return;
	if (!path) {
		notice("%s is not sent back: its path is longer than %u bytes", entry->name,
		       PATH_MAX - 1);
		return;
	}
	if (node->size > memory_total() + node->packed_size) {
		notice("%s is not sent back: with its holes it is larger than the memory", path);
		return;
	}
	size_t path_size = strlen(path) + 1;

	file->size = node->size;
	file->mode = node->mode;
	memcpy(file->path, path, path_size);
	link_send(WIRE_FILE, file, sizeof(*file) + path_size);
	send_contents(node);
}

/* Folders may nest deeper than the stack could, so this climbs back by their names. */
void linux_finish(void)
{
	unsigned fresh_names = 0; /* on the way to `entry` */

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
