/* Creating and freeing nodes, and finding their paths. */
#include "kernel/linux/files/node.h"

#include "kernel/core/format.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/pipe.h"

struct node *node_create(uint32_t mode)
{
	static uint64_t last_number;
	struct node *node = NEW(struct node);

	node->mode = mode;
	node->references = 1;
	node->owner = first_owner();
	node->number = ++last_number;
	node->operations = S_ISREG(mode)    ? &regular_operations
			   : S_ISFIFO(mode) ? &pipe_operations
					    : &no_operations;
	node_touch(node);
	return node;
}

struct node *node_create_owned(uint32_t mode)
{
	struct node *node = node_create(mode & ~current_process()->umask);

	node->owner = current_owner();
	return node;
}

struct node *node_create_link(const char *target)
{
	struct node *node = node_create(S_IFLNK | EVERYTHING);

	node->target = text_copy(target);
	node->size = strlen(target);
	return node;
}

struct node *node_create_packed(const void *data, uint64_t size)
{
	struct node *node = node_create(S_IFREG | READABLE);

	node->packed = data;
	node->size = node->packed_size = size;
	return node;
}

void node_put(struct node *node)
{
	DEBUG_ASSERT(!node || node->references);
	if (!node || --node->references)
		return;
	contents_free(node);
	pipe_free(node->pipe);
	heap_free(node->target);
	heap_free(node);
}

void node_touch(struct node *node)
{
	node->modified = to_timespec(clock_wall());
}

const char *entry_path(const struct entry *entry, char buffer[PATH_MAX])
{
	char *path = buffer + PATH_MAX - 1;

	for (*path = '\0'; entry; entry = LIST_FIRST(&entry->folder->names)) {
		size_t length = strlen(entry->name);

		if (length >= (size_t)(path - buffer))
			return NULL;
		path = memcpy(path - length, entry->name, length);
		*--path = '/';
		if (entry->folder == root_folder())
			return path;
	}
	return NULL;
}

const char *node_path(const struct node *node, char buffer[PATH_MAX])
{
	return node == root_folder() ? "/" : entry_path(LIST_FIRST(&node->names), buffer);
}

const char *node_describe(const struct node *node, char buffer[PATH_MAX])
{
	const char *path = node_path(node, buffer) ?: node->label;

	if (path)
		return path;
	/* Static glibc aborts at start if /proc/self/exe does not begin with a slash. */
	const char *kind = S_ISREG(node->mode)    ? "/unnamed"
			   : S_ISFIFO(node->mode) ? "pipe"
						  : "unnamed";

	format(buffer, PATH_MAX, "%s:[%lu]", kind, node->number);
	return buffer;
}
