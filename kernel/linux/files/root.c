/* Builds the file tree that a run starts with. */
#include "kernel/linux/files/generated.h"
#include "kernel/linux/files/host.h"
#include "kernel/linux/memory/vm.h"

static struct node *root;

struct node *root_folder(void)
{
	return root;
}

static struct entry *find(struct node *folder, const char *name)
{
	if (folder->refresh && *name)
		folder->refresh(folder, name);
	return folder_find(folder, name);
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
		struct entry *entry = find(folder, name);

		folder = entry ? entry->node
			       : folder_adopt(folder, name, node_create(S_IFDIR | SEARCHABLE));
		if (!S_ISDIR(folder->mode) || (folder->refresh && folder->generated))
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
	struct entry *entry = folder ? find(folder, name) : NULL;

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

static struct node *create_packed(const struct plan *plan, const struct plan_file *file)
{
	const void *data = plan_at(plan, file->data);

	if (S_ISLNK(file->mode))
		return node_create_link(data);
	struct node *node = node_create_packed(data, file->unread_size ?: file->data.size);

	node->is_unread = file->unread_size;
	node->image = file->image.build_id_size ? &file->image : NULL;
	return node;
}

/* Returns a reference to what an earlier entry of the plan has put at `path`. */
static struct node *find_packed(const char *path)
{
	const char *name;
	struct node *folder = make_parents(path, &name);
	const struct entry *entry = folder ? folder_find(folder, name) : NULL;

	return entry && S_ISREG(entry->node->mode) ? node_get(entry->node) : NULL;
}

static void add_packed(const struct plan *plan, const struct plan_file *files, size_t index)
{
	const struct plan_file *file = &files[index];
	const char *path = plan_at(plan, file->path);
	struct node *node = NULL;

	if (S_ISDIR(file->mode)) {
		node = root_make_folder(path);
		node->from_host = !node->generated;
	} else if (file->first_name) {
		node = find_packed(plan_at(plan, files[file->first_name - 1].path));
	}
	node = node ?: create_packed(plan, file);
	node->mode = file->mode;
	node->modified = (struct timespec){.tv_sec = file->modified};
	if (!S_ISDIR(file->mode))
		root_add(path, node);
}

static struct node *make_temporary(const char *path)
{
	struct node *folder = root_make_folder(path);

	folder->mode |= S_ISVTX | EVERYTHING;
	folder->generated = false;
	return folder;
}

void root_start(const struct plan *plan)
{
	const struct plan_file *files = plan_at(plan, plan->files);

	zero_page(); /* linux_finish needs it, and cannot allocate */
	root = node_create(S_IFDIR | SEARCHABLE);
	devices_start();
	proc_start();
	struct node *shared_memory = make_temporary("/dev/shm");

	if (plan->flags & PLAN_SERVED)
		host_attach(plan, shared_memory);
	make_temporary("/tmp");
	make_temporary("/var/tmp");
	for (size_t i = 0; i < plan->files.size / sizeof(*files); i++)
		add_packed(plan, files, i);
}
