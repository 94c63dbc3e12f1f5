/* The files of /proc that describe a process, or one of its threads. */
#include "kernel/linux/clock.h"
#include "kernel/linux/files/generated.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/profile/profile.h"

static struct vm *vm_shown(const struct node *node)
{
	return proc_thread(node)->process->vm;
}

static const char *area_name(const struct vm *vm, const struct area *area, char buffer[PATH_MAX])
{
	if (area->node)
		return node_describe(area->node, buffer);
	if (area->flags & AREA_STACK && area->end > vm->map_top)
		return "[stack]";
	return area->start < vm->heap_end && area->end > vm->heap_start ? "[heap]" : "";
}

static void generate_maps(struct node *into)
{
	struct vm *vm = vm_shown(into);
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

static uint64_t mapped_size(struct vm *vm)
{
	uint64_t size = 0;

	FOR_EACH_AREA(area, vm, 0, USER_END)
		size += area->end - area->start;
	return size;
}

static const char *state_of(const struct thread *thread)
{
	if (thread->process->stopped)
		return "T (stopped)";
	return thread->task.state == TASK_ASLEEP ? "S (sleeping)" : "R (running)";
}

static void generate_status(struct node *into)
{
	const struct thread *thread = proc_thread(into);
	const struct process *process = thread->process;
	struct vm *vm = process->vm;

	APPEND(into, "Name:\t%s\nState:\t%s\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nTracerPid:\t0\n",
	       thread->name, state_of(thread), process->id, into->subject,
	       process_parent_id(process));
	for (int of_group = 0; of_group <= 1; of_group++) {
		const struct ids *ids =
			of_group ? &process->credentials.group : &process->credentials.user;

		APPEND(into, "%s:\t%u\t%u\t%u\t%u\n", of_group ? "Gid" : "Uid", ids->real,
		       ids->effective, ids->saved, ids->effective);
	}
	APPEND(into, "VmSize:\t%8lu kB\nVmHWM:\t%8lu kB\nVmRSS:\t%8lu kB\n", mapped_size(vm) / KIB,
	       vm_peak_resident(vm) / KIB, vm->resident / KIB);
	APPEND(into, "Threads:\t%u\nCpus_allowed_list:\t0-%u\n", process->thread_count,
	       cpu_count() - 1);
}

static void generate_statm(struct node *into)
{
	struct vm *vm = vm_shown(into);

	APPEND(into, "%lu %lu 0 0 0 0 0\n", mapped_size(vm) / PAGE_SIZE, vm->resident / PAGE_SIZE);
}

static void generate_stat(struct node *into)
{
	const struct thread *thread = proc_thread(into);
	const struct process *process = thread->process;
	struct vm *vm = process->vm;
	uint64_t time =
		into->subject_is_thread ? thread_cpu_time(thread) : process_cpu_time(process);

	APPEND(into, "%d (%s) %c %d %d %d 0 -1 0 %lu %lu 0 0 %lu 0 %lu 0 20 0 %u 0 0 ",
	       into->subject, thread->name, *state_of(thread), process_parent_id(process),
	       process->group, process->session, process->usage.faults,
	       process->children_usage.faults, time / NS_PER_CLOCK_TICK,
	       process->children_usage.cpu_time / NS_PER_CLOCK_TICK, process->thread_count);
	APPEND(into, "%lu %lu %lu 0 0 %lu 0 0 0 0 0 0 0 0 0 %u %u 0 0 0 0 0 0 0 ", mapped_size(vm),
	       vm->resident / PAGE_SIZE, UINT64_MAX, vm->arguments, SIGCHLD,
	       thread->task.cpu->index);
	APPEND(into, "%lu %lu %lu %lu %lu 0\n", vm->heap_start, vm->arguments, vm->environment,
	       vm->environment, vm->strings_end);
}

/* Stops at a page that is not present. */
static void append_memory(struct node *into, const struct vm *vm, uint64_t start, uint64_t end)
{
	for (const char *bytes; start < end && (bytes = paging_find(vm->space.root, start));) {
		uint64_t size = min_u64(end - start, PAGE_SIZE - start % PAGE_SIZE);

		append(into, bytes, size);
		start += size;
	}
}

static void generate_cmdline(struct node *into)
{
	const struct vm *vm = vm_shown(into);

	append_memory(into, vm, vm->arguments, vm->environment);
}

static bool checks_leaks(struct vm *vm)
{
	FOR_EACH_AREA(area, vm, 0, USER_END)
		if (area->node && area->node->image && area->node->image->checks_leaks)
			return true;
	return false;
}

static char byte_at(const struct vm *vm, uint64_t address)
{
	const char *byte = address < vm->strings_end ? paging_find(vm->space.root, address) : NULL;

	return (char)(byte ? *byte : '\0');
}

/* `name` ends with an equals sign. */
static void append_variable(struct node *into, const struct vm *vm, const char *name)
{
	for (uint64_t start = vm->environment, end; start < vm->strings_end; start = end + 1) {
		size_t same = 0;

		while (name[same] && byte_at(vm, start + same) == name[same])
			same++;
		for (end = start + same; byte_at(vm, end);)
			end++;
		if (!name[same]) {
			append_memory(into, vm, start + same, end);
			return;
		}
	}
}

/*
 * LeakSanitizer needs ptrace, and without it ends a program before its output is flushed. It reads
 * its options from this file, and takes the first variable of their name.
 */
static void turn_leak_check_off(struct node *into, const struct vm *vm)
{
	static bool has_told;

	profile_pause();
	if (!has_told && run_is_shown())
		notice("LeakSanitizer cannot run without ptrace, so it gets "
		       "LSAN_OPTIONS=detect_leaks=0");
	has_told = true;
	APPEND(into, "LSAN_OPTIONS=detect_leaks=0:");
	append_variable(into, vm, "LSAN_OPTIONS=");
	append(into, "", 1);
	profile_resume();
}

static void generate_environ(struct node *into)
{
	struct vm *vm = vm_shown(into);

	if (checks_leaks(vm))
		turn_leak_check_off(into, vm);
	append_memory(into, vm, vm->environment, vm->strings_end);
}

static void generate_comm(struct node *into)
{
	APPEND(into, "%s\n", proc_thread(into)->name);
}

/* This is how pthread_setname_np names a thread other than its caller. */
static long comm_write(struct file *file, struct transfer *transfer)
{
	struct thread *thread = proc_thread(file->node);
	char name[NAME_SIZE] = {0};

	if (!thread)
		return -ESRCH;
	if (thread->process != current_process())
		return -EINVAL;
	transfer_take(transfer, name, sizeof(name) - 1);
	if (!transfer->faulted)
		thread_rename(thread, name);
	transfer->done += transfer->left;
	return 0;
}

static const struct file_operations comm_operations = {
	.read = generated_read,
	.write = comm_write,
	.seekable = true,
};

const struct generator process_generators[] = {
	{"maps", .generate = generate_maps},
	{"status", .generate = generate_status},
	{"stat", .generate = generate_stat},
	{"statm", .generate = generate_statm},
	{"cmdline", .generate = generate_cmdline},
	{"environ", .generate = generate_environ},
	{"comm", .generate = generate_comm, .operations = &comm_operations},
	{"mounts", .text = "tmpfs / tmpfs rw 0 0\n"},
	{"mountinfo", .text = "1 1 0:1 / / rw - tmpfs tmpfs rw\n"},
	{"cgroup", .text = "0::/\n"},
	{0},
};
