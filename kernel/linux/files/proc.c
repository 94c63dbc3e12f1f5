/* The folders of /proc, which follow the processes, threads and descriptors that there are. */
#include "kernel/linux/files/generated.h"

#define NUMBER_SIZE 16

struct thread *proc_thread(const struct node *node)
{
	struct thread *thread = thread_find(node->subject);
	struct process *process = node->subject_is_thread ? NULL : process_find(node->subject);

	return thread || !process ? thread : TAILQ_FIRST(&process->threads);
}

static void remove_tree(struct entry *entry)
{
	for (struct entry *inner; (inner = folder_from(entry->node, 0));)
		remove_tree(inner);
	entry_remove(entry);
}

/* Takes out the folders of those that have exited. */
static void prune(struct node *folder)
{
	for (struct entry *entry = folder_from(folder, 0), *next; entry; entry = next) {
		next = entry_next(entry);
		if (!proc_thread(entry->node))
			remove_tree(entry);
	}
}

/* The new node is about the same process or thread as its folder. */
static struct node *add_node(struct node *folder, const char *name, uint32_t mode)
{
	struct node *node = folder_adopt(folder, name, node_create(mode));

	node->subject = folder->subject;
	node->subject_is_thread = folder->subject_is_thread;
	return node;
}

static struct node *link_named(struct node *folder, const char *name)
{
	struct entry *entry = folder_find(folder, name);

	return entry ? entry->node : add_node(folder, name, S_IFLNK | EVERYTHING);
}

static void link_to_node(struct node *folder, const char *name, struct node *target)
{
	struct node *link = link_named(folder, name);

	node_get(target);
	node_put(link->target_node);
	link->target_node = target;
}

static void link_to_path(struct node *folder, const char *name, const char *path)
{
	struct node *link = link_named(folder, name);

	heap_free(link->target);
	link->target = text_copy(path);
	link->size = strlen(path);
}

/* NULL once the folder has left the tree, or is about to. */
static struct process *process_shown(const struct node *folder)
{
	struct thread *thread = folder->name_count ? proc_thread(folder) : NULL;

	return thread && !thread_must_exit(thread) ? thread->process : NULL;
}

static void refresh_descriptors(struct node *folder)
{
	const struct process *process = process_shown(folder);
	char name[NUMBER_SIZE];

	folder_clear(folder);
	for (unsigned i = 0; process && i < process->descriptor_room; i++) {
		if (!process->descriptors[i].file)
			continue;
		format(name, sizeof(name), "%u", i);
		link_to_node(folder, name, process->descriptors[i].file->node);
	}
}

static void refresh_subject(struct node *folder);

static void add_subject(struct node *folder, int id, bool is_thread)
{
	char name[NUMBER_SIZE];

	format(name, sizeof(name), "%d", id);
	if (folder_find(folder, name))
		return;
	struct node *node = add_node(folder, name, S_IFDIR | SEARCHABLE);

	node->subject = id;
	node->subject_is_thread = is_thread;
	node->refresh = refresh_subject;
}

static void refresh_threads(struct node *folder)
{
	const struct process *process = process_shown(folder);
	const struct thread *thread;

	prune(folder);
	if (process)
		TAILQ_FOREACH(thread, &process->threads, in_process)
			add_subject(folder, (int)thread->task.tid, true);
}

static void fill_subject(struct node *folder)
{
	for (const struct generator *file = process_generators; file->path; file++)
		generator_attach(file, add_node(folder, file->path, S_IFREG | READABLE));
	add_node(folder, "fd", S_IFDIR | SEARCHABLE)->refresh = refresh_descriptors;
	if (!folder->subject_is_thread)
		add_node(folder, "task", S_IFDIR | SEARCHABLE)->refresh = refresh_threads;
	link_to_node(folder, "root", root_folder());
}

static void refresh_subject(struct node *folder)
{
	const struct process *process = process_shown(folder);

	if (!process)
		return;
	if (!folder_from(folder, 0))
		fill_subject(folder);
	if (process->program)
		link_to_node(folder, "exe", process->program);
	link_to_node(folder, "cwd", process->directory);
}

static void refresh_proc(struct node *folder)
{
	const struct process *process;
	char path[3 * NUMBER_SIZE];

	prune(folder);
	LIST_FOREACH(process, &all_processes, in_all) {
		if (process->thread_count)
			add_subject(folder, process->id, false);
	}
	format(path, sizeof(path), "%u", current_task()->pid);
	link_to_path(folder, "self", path);
	format(path, sizeof(path), "%u/task/%u", current_task()->pid, current_task()->tid);
	link_to_path(folder, "thread-self", path);
}

void proc_start(void)
{
	struct node *proc = root_make_folder("/proc");

	proc->generated = true;
	machine_start();
	root_add("/proc/mounts", node_create_link("self/mounts"));
	proc->refresh = refresh_proc;
}
