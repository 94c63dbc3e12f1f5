/* Builds the file tree that a run starts with. */
#include "kernel/linux/files/generated.h"
#include "kernel/linux/memory/vm.h"

static struct node *root;

struct node *root_folder(void)
{
	return root;
}

/* Makes the folders above the last name of a path. Returns NULL if something else is in the way. */
static struct node *make_parents(const char *path, const char **last_name)
{
	struct node *folder = root;

	for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
		char name[NAME_MAX + 1];
		size_t length = min_u64((size_t)(slash - path), NAME_MAX);

		if (!length)
			continue;
		memcpy(name, path, length);
		name[length] = '\0';
		struct entry *entry = folder_find(folder, name);

		folder = entry ? entry->node
			       : folder_adopt(folder, name, node_create(S_IFDIR | SEARCHABLE));
		if (!S_ISDIR(folder->mode) || folder->refresh)
			return NULL;
		folder->from_host = !folder->generated;
	}
	*last_name = path;
	return folder;
}

struct node *root_add(const char *path, struct node *node)
{
	const char *name;
	struct node *folder = make_parents(path, &name);
	struct entry *entry = folder ? folder_find(folder, name) : NULL;

	if (folder && *name && !entry)
		return folder_adopt(folder, name, node);
	node_put(node);
	return entry ? entry->node : folder;
}

struct node *root_make_folder(const char *path)
{
	struct node *folder = root_add(path, node_create(S_IFDIR | SEARCHABLE));

	return folder && S_ISDIR(folder->mode) ? folder : root;
}

static void add_packed(const struct plan *plan, const struct plan_file *file)
{
	const char *path = plan_at(plan, file->path);
	const void *data = plan_at(plan, file->data);
	struct node *node;

	if (S_ISDIR(file->mode)) {
		node = root_make_folder(path);
		node->from_host = !node->generated;
	} else {
		node = S_ISLNK(file->mode) ? node_create_link(data)
					   : node_create_packed(data, file->data.size);
		node->image = file->image.build_id_size ? &file->image : NULL;
	}
	node->mode = file->mode;
	node->modified = (struct timespec){.tv_sec = file->modified};
	if (!S_ISDIR(file->mode))
		root_add(path, node);
}

void root_start(const struct plan *plan)
{
	static const char *const temporary[] = {"/tmp", "/var/tmp", "/dev/shm"};
	const struct plan_file *files = plan_at(plan, plan->files);

	zero_page(); /* linux_finish needs it, and cannot allocate */
	root = node_create(S_IFDIR | SEARCHABLE);
	devices_start();
	proc_start();
	for (size_t i = 0; i < COUNT_OF(temporary); i++) {
		struct node *folder = root_make_folder(temporary[i]);

		folder->mode |= S_ISVTX | EVERYTHING;
		folder->generated = false;
	}
	for (size_t i = 0; i < plan->files.size / sizeof(*files); i++)
		add_packed(plan, &files[i]);
}
