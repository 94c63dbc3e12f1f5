/*
 * The folders of /proc for processes, threads and descriptors. Entries are created when they are
 * looked up, and links find their targets when they are followed.
 */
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

void proc_forget(struct node *folder)
{
	if (folder)
		remove_tree(LIST_FIRST(&folder->names));
}

/* Parses a decimal number without leading zeros. Returns -1 for any other name. */
static int number_named(const char *name)
{
	long number = 0;

	if (name[0] == '0' && name[1])
		return -1;
	for (; *name >= '0' && *name <= '9' && number <= INT32_MAX; name++)
		number = number * 10 + (*name - '0');
	return *name || number > INT32_MAX ? -1 : (int)number;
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

static void link_to_path(struct node *folder, const char *name, const char *path)
{
	struct node *link = link_named(folder, name);

	heap_free(link->target);
	link->target = text_copy(path);
	link->size = strlen(path);
}

/* Returns the process that a node describes, or NULL if it is exiting or has exited. */
static struct process *process_shown(const struct node *node)
{
	struct thread *thread = proc_thread(node);

	return thread && !thread_must_exit(thread) ? thread->process : NULL;
}

static struct node *find_program(const struct node *link)
{
	const struct process *process = process_shown(link);

	return process ? process->program : NULL;
}

static struct node *find_directory(const struct node *link)
{
	const struct process *process = process_shown(link);

	return process ? process->directory : NULL;
}

static struct node *find_root(const struct node *link)
{
	return process_shown(link) ? root_folder() : NULL;
}

static struct node *node_opened(const struct process *process, int descriptor)
{
	if (!process || (unsigned)descriptor >= process->descriptor_room)
		return NULL;
	const struct file *file = process->descriptors[descriptor].file;

	return file ? file->node : NULL;
}

static struct node *find_opened(const struct node *link)
{
	return node_opened(process_shown(link), link->descriptor);
}

static void refresh_descriptor(struct node *folder, const struct process *process, int descriptor)
{
	char name[NUMBER_SIZE];

	format(name, sizeof(name), "%d", descriptor);
	if (node_opened(process, descriptor)) {
		struct node *link = link_named(folder, name);

		link->find_target = find_opened;
		link->descriptor = descriptor;
	} else if (folder_find(folder, name)) {
		entry_remove(folder_find(folder, name));
	}
}

static void refresh_descriptors(struct node *folder, const char *name)
{
	const struct process *process = process_shown(folder);

	if (name)
		refresh_descriptor(folder, process, number_named(name));
	else
		for (unsigned i = 0; process && i < process->descriptor_room; i++)
			refresh_descriptor(folder, process, (int)i);
}

static void refresh_subject(struct node *folder, const char *name);

static struct node *add_subject(struct node *folder, int id, bool is_thread)
{
	char name[NUMBER_SIZE];

	format(name, sizeof(name), "%d", id);
	struct node *node = add_node(folder, name, S_IFDIR | SEARCHABLE);

	node->subject = id;
	node->subject_is_thread = is_thread;
	node->refresh = refresh_subject;
	return node;
}

static void show_thread(struct node *folder, struct thread *thread)
{
	if (thread && thread->process->id == folder->subject && !thread->in_proc)
		thread->in_proc = add_subject(folder, (int)thread->task.tid, true);
}

static void show_process(struct node *folder, struct process *process)
{
	if (process && process->thread_count && !process->in_proc)
		process->in_proc = add_subject(folder, process->id, false);
}

static void refresh_threads(struct node *folder, const char *name)
{
	const struct process *process = process_shown(folder);
	struct thread *thread;

	if (name)
		show_thread(folder, thread_find(number_named(name)));
	else if (process)
		TAILQ_FOREACH(thread, &process->threads, in_process)
			show_thread(folder, thread);
}

static void refresh_subject(struct node *folder, const char *name)
{
	(void)name;
	if (!RB_EMPTY(&folder->entries) || !process_shown(folder))
		return;
	for (const struct generator *file = process_generators; file->path; file++)
		generator_attach(file, add_node(folder, file->path, S_IFREG | READABLE));
	add_node(folder, "fd", S_IFDIR | SEARCHABLE)->refresh = refresh_descriptors;
	if (!folder->subject_is_thread)
		add_node(folder, "task", S_IFDIR | SEARCHABLE)->refresh = refresh_threads;
	link_named(folder, "root")->find_target = find_root;
	link_named(folder, "exe")->find_target = find_program;
	link_named(folder, "cwd")->find_target = find_directory;
}

static void refresh_proc(struct node *folder, const char *name)
{
	struct process *process;
	char path[3 * NUMBER_SIZE];

	if (name)
		show_process(folder, process_find(number_named(name)));
	else
		LIST_FOREACH(process, &all_processes, in_all)
			show_process(folder, process);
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
