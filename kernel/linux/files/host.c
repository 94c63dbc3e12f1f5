/* Turns the host's answers into nodes. */
#include "kernel/linux/files/host.h"

#include "kernel/core/format.h"
#include "kernel/link/host.h"
#include "kernel/link/print.h"
#include "kernel/profile/profile.h"
#include "kernel/sched/run.h"

/*
 * A name that the host was asked about, in the folder `file`. It is never fetched again, so it does
 * not come back if the program removes it. The same tree finds the node of a file that has hard
 * links: there `file` is the number of the file itself, and `name` is empty.
 */
struct known {
	uint32_t file;
	const char *name;
	struct node *node; /* of a file with several names */
	RB_ENTRY(known) in_tree;
};

static RB_HEAD(known_tree, known) known_names;
static const struct plan *plan;

static int compare_known(const struct known *a, const struct known *b)
{
	return compare_u64(a->file, b->file) ?: strcmp(a->name, b->name);
}

RB_GENERATE_INTERNAL(known_tree, known, in_tree, compare_known, static inline)

static struct known *find_known(uint32_t file, const char *name)
{
	return RB_FIND(known_tree, &known_names, &((struct known){.file = file, .name = name}));
}

static struct known *add_known(uint32_t file, const char *name)
{
	struct known *known = NEW(struct known);

	known->file = file;
	known->name = text_copy(name);
	RB_INSERT(known_tree, &known_names, known);
	return known;
}

static void refresh(struct node *folder, const char *name);

static void serve_folder(struct node *folder, uint32_t file)
{
	folder->host_file = file;
	folder->from_host = true;
	folder->refresh = refresh;
}

static struct node *create_node(const struct host_entry *entry)
{
	struct node *node = S_ISLNK(entry->mode) ? node_create_link(host_at(entry->data))
						 : node_create(entry->mode);

	node->modified = (struct timespec){entry->modified, entry->modified_ns};
	if (S_ISDIR(entry->mode))
		serve_folder(node, entry->file);
	if (S_ISREG(entry->mode)) {
		node->host_file = entry->file;
		node->size = node->packed_size = entry->data.size;
		node->is_unread = true;
		node->unseen_names = entry->name_count;
	}
	return node;
}

/* Returns a reference to the node, which is the same for all names of a file. */
static struct node *node_for(const struct host_entry *entry)
{
	if (entry->name_count == 1)
		return create_node(entry);
	struct known *known = find_known(entry->file, "") ?: add_known(entry->file, "");

	if (!known->node)
		known->node = create_node(entry);
	return node_get(known->node);
}

static void add_entry(struct node *folder, const struct host_entry *entry)
{
	struct node *node = folder_adopt(folder, entry->name, node_for(entry));

	node->unseen_names -= node->unseen_names != 0;
}

static bool is_settled(struct node *folder, const char *name)
{
	return folder_find(folder, name) || find_known(folder->host_file, name);
}

static const struct host_entry *find(uint32_t folder, const char *name)
{
	format(host_window->entry.name, HOST_NAME_SIZE, "%s", name);
	return host_call(HOST_FIND, folder) == HOST_DONE ? &host_window->entry : NULL;
}

static void fetch_name(struct node *folder, const char *name)
{
	if (is_settled(folder, name))
		return;
	const struct host_entry *entry = find(folder->host_file, name);

	add_known(folder->host_file, name);
	if (entry)
		add_entry(folder, entry);
}

static void fetch_all_names(struct node *folder)
{
	if (host_call(HOST_LIST, folder->host_file) != HOST_DONE)
		return;
	const struct host_entry *entries = host_at(host_window->data);

	for (size_t i = 0; i < host_window->data.size / sizeof(*entries); i++)
		if (!is_settled(folder, entries[i].name))
			add_entry(folder, &entries[i]);
	folder->refresh = NULL;
}

static void refresh(struct node *folder, const char *name)
{
	if (name && folder_find(folder, name))
		return;
	profile_pause();
	if (name)
		fetch_name(folder, name);
	else
		fetch_all_names(folder);
	profile_resume();
}

void host_attach(const struct plan *served, struct node *shared_memory)
{
	const struct host_entry *entry = find(HOST_ROOT, "dev/shm");

	plan = served;
	serve_folder(root_folder(), HOST_ROOT);
	if (entry && S_ISDIR(entry->mode))
		serve_folder(shared_memory, entry->file);
}

long host_load(struct node *node)
{
	static char path[PATH_MAX];

	if (!node->is_unread)
		return 0;
	if (!node->host_file && run_is_shown())
		notice("%s was not packed, because the rehearsal did not open it; add --file",
		       node_describe(node, path));
	if (!node->host_file || host_call(HOST_OPEN, node->host_file) != HOST_DONE)
		return -EACCES;
	node->packed = host_at(host_window->data);
	node->size = node->packed_size = host_window->data.size;
	node->is_unread = false;
	return 0;
}

static void load_whole(struct node *node)
{
	if (node->refresh)
		node->refresh(node, NULL);
	host_load(node);
}

/* This walks the tree without recursion, because deep folders would overflow the stack. */
void host_load_tree(struct node *top)
{
	if (!host_window || (!top->host_file && RB_EMPTY(&top->entries)))
		return;
	profile_pause();
	load_whole(top);
	for (struct entry *entry = folder_from(top, 0), *next; entry; entry = next) {
		load_whole(entry->node);
		next = folder_from(entry->node, 0) ?: entry_next(entry);
		while (!next && entry->folder != top) {
			entry = LIST_FIRST(&entry->folder->names);
			next = entry_next(entry);
		}
	}
	profile_resume();
}

/* The profiler counts an image's spans from the start of the plan. */
static void rebase(struct plan_span *span)
{
	span->offset = (uint64_t)host_at(*span) - (uint64_t)plan;
}

const struct plan_image *host_image(struct node *node)
{
	if (node->image || !node->host_file || host_call(HOST_IMAGE, node->host_file) != HOST_DONE)
		return node->image;
	struct plan_image *image = NEW(struct plan_image);

	memcpy(image, host_at(host_window->data), sizeof(*image));
	rebase(&image->host_path);
	rebase(&image->unwind);
	return node->image = image;
}
