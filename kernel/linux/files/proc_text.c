/* /proc/self: one folder, which describes whichever process looks at it. */
#include "kernel/linux/clock.h"
#include "kernel/linux/files/generated.h"
#include "kernel/linux/memory/vm.h"

void append(struct node *into, const char *text, size_t size)
{
	struct transfer transfer = transfer_kernel(text, size, into->size);

	contents_write(into, &transfer);
}

void generators_add(const struct generator *generators, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct node *node = node_create(S_IFREG | READABLE);

		node->generate = generators[i].generate;
		root_add(generators[i].path, node);
	}
}

static const char *area_name(const struct vm *vm, const struct area *area, char buffer[PATH_MAX])
{
	if (area->node)
		return node_describe(area->node, buffer);
	if (area->flags & AREA_STACK)
		return "[stack]";
	return area->start < vm->heap_end && area->end > vm->heap_start ? "[heap]" : "";
}

static void generate_maps(struct node *into)
{
	struct vm *vm = current_process()->vm;
	char buffer[PATH_MAX];

	FOR_EACH_AREA(area, vm, 0, USER_END) {
		const char *name = area_name(vm, area, buffer);

		APPEND(into, "%08lx-%08lx %c%c%c%c %08lx 00:%02x %lu ", area->start, area->end,
		       area->protection & PROT_READ ? 'r' : '-',
		       area->protection & PROT_WRITE ? 'w' : '-',
		       area->protection & PROT_EXEC ? 'x' : '-',
		       area->flags & AREA_SHARED ? 's' : 'p', area->node ? area->offset : 0,
		       area->node != NULL, area->node ? area->node->number : 0);
		append(into, name, strlen(name));
		append(into, "\n", 1);
	}
}

static uint64_t mapped_size(void)
{
	uint64_t size = 0;

	FOR_EACH_AREA(area, current_process()->vm, 0, USER_END)
		size += area->end - area->start;
	return size;
}

static void generate_status(struct node *into)
{
	struct process *process = current_process();

	APPEND(into,
	       "Name:\t%s\nState:\tR (running)\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nTracerPid:\t0\n",
	       current_thread()->name, process->id, process->id, process_parent_id(process));
	APPEND(into,
	       "Uid:\t0\t0\t0\t0\nGid:\t0\t0\t0\t0\nVmSize:\t%8lu kB\nVmHWM:\t%8lu "
	       "kB\nVmRSS:\t%8lu kB\n",
	       mapped_size() / KIB, vm_peak_resident(process->vm) / KIB,
	       process->vm->resident / KIB);
	APPEND(into, "Threads:\t%u\nCpus_allowed_list:\t0-%u\n", process->thread_count,
	       cpu_count() - 1);
}

static void generate_statm(struct node *into)
{
	APPEND(into, "%lu %lu 0 0 0 0 0\n", mapped_size() / PAGE_SIZE,
	       current_process()->vm->resident / PAGE_SIZE);
}

static void generate_stat(struct node *into)
{
	struct process *process = current_process();
	const struct vm *vm = process->vm;

	APPEND(into, "%d (%s) R %d %d %d 0 -1 0 %lu %lu 0 0 %lu 0 %lu 0 20 0 %u 0 0 ", process->id,
	       current_thread()->name, process_parent_id(process), process->group, process->session,
	       process->usage.faults, process->children_usage.faults,
	       process_cpu_time(process) / NS_PER_CLOCK_TICK,
	       process->children_usage.cpu_time / NS_PER_CLOCK_TICK, process->thread_count);
	APPEND(into, "%lu %lu %lu 0 0 %lu 0 0 0 0 0 0 0 0 0 %u %u 0 0 0 0 0 0 0 ", mapped_size(),
	       vm->resident / PAGE_SIZE, UINT64_MAX, vm->arguments, SIGCHLD, this_cpu()->index);
	APPEND(into, "%lu %lu %lu %lu %lu 0\n", vm->heap_start, vm->arguments, vm->environment,
	       vm->environment, vm->strings_end);
}

static void generate_cmdline(struct node *into)
{
	const struct vm *vm = current_process()->vm;

	append(into, (const char *)vm->arguments, vm->environment - vm->arguments);
}

static void generate_environ(struct node *into)
{
	const struct vm *vm = current_process()->vm;

	append(into, (const char *)vm->environment, vm->strings_end - vm->environment);
}

static void generate_comm(struct node *into)
{
	APPEND(into, "%s\n", current_thread()->name);
}

static void generate_mounts(struct node *into)
{
	APPEND(into, "tmpfs / tmpfs rw 0 0\n");
}

static void generate_mountinfo(struct node *into)
{
	APPEND(into, "1 1 0:1 / / rw - tmpfs tmpfs rw\n");
}

static void generate_cgroup(struct node *into)
{
	APPEND(into, "0::/\n");
}

static const struct generator generators[] = {
	{"/proc/self/maps", generate_maps},
	{"/proc/self/status", generate_status},
	{"/proc/self/stat", generate_stat},
	{"/proc/self/statm", generate_statm},
	{"/proc/self/cmdline", generate_cmdline},
	{"/proc/self/environ", generate_environ},
	{"/proc/self/comm", generate_comm},
	{"/proc/self/mounts", generate_mounts},
	{"/proc/self/mountinfo", generate_mountinfo},
	{"/proc/self/cgroup", generate_cgroup},
	{"/proc/mounts", generate_mounts},
};

static struct node *self;

static void set_link(struct node *folder, const char *name, struct node *target)
{
	struct entry *old = folder_find(folder, name);
	struct node *link = node_create(S_IFLNK | EVERYTHING);

	link->target_node = node_get(target);
	if (old)
		entry_remove(old);
	folder_adopt(folder, name, link);
}

static void set_numbered_link(struct node *folder, unsigned number, struct node *target)
{
	char name[16];

	format(name, sizeof(name), "%u", number);
	set_link(folder, name, target);
}

static void refresh_proc(struct node *folder)
{
	for (struct entry *entry = folder_from(folder, 0), *next; entry; entry = next) {
		next = entry_next(entry);
		if (entry->node->target_node)
			entry_remove(entry);
	}
	set_numbered_link(folder, (unsigned)current_process()->id, self);
	set_link(folder, "thread-self", self);
}

static void refresh_self(struct node *folder)
{
	if (current_process()->program)
		set_link(folder, "exe", current_process()->program);
	set_link(folder, "cwd", current_process()->directory);
	set_link(folder, "root", root_folder());
}

static void refresh_descriptors(struct node *folder)
{
	folder_clear(folder);
	for (unsigned i = 0; i < current_process()->descriptor_room; i++)
		if (descriptor_file((int)i))
			set_numbered_link(folder, i, descriptor_file((int)i)->node);
}

static void refresh_threads(struct node *folder)
{
	struct thread *thread;

	folder_clear(folder);
	TAILQ_FOREACH(thread, &current_process()->threads, in_process)
		set_numbered_link(folder, thread->task.tid, self);
}

void proc_start(void)
{
	struct node *proc = root_make_folder("/proc");

	proc->generated = true;
	machine_start();
	generators_add(generators, COUNT_OF(generators));
	self = root_make_folder("/proc/self");
	root_make_folder("/proc/self/fd")->refresh = refresh_descriptors;
	root_make_folder("/proc/self/task")->refresh = refresh_threads;
	self->refresh = refresh_self;
	proc->refresh = refresh_proc;
}
