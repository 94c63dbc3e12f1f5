#include "kernel/linux/process/process.h"

#include "arch/x86/tsc.h"
#include "kernel/linux/files/generated.h"
#include "kernel/linux/memory/vm.h"

#define FIRST_ID            100
#define BUCKETS             256
#define DEFAULT_STACK       (8 * MIB)
#define DEFAULT_DESCRIPTORS 1024
#define DEFAULT_UMASK       022

/* Limits the number of threads, so that a fork bomb gets EAGAIN before memory is exhausted. */
#define MEMORY_PER_THREAD (512 * KIB)

struct process_list all_processes;
static LIST_HEAD(, process) processes_by_id[BUCKETS];
static LIST_HEAD(, thread) threads_by_id[BUCKETS];
static unsigned threads_alive;

static int next_id(void)
{
	static int given;

	return FIRST_ID + given++;
}

static struct process *process_new(void)
{
	struct process *process = NEW(struct process);

	process->id = next_id();
	TAILQ_INIT(&process->threads);
	TAILQ_INIT(&process->signals.pending.queue);
	LIST_INSERT_HEAD(&all_processes, process, in_all);
	LIST_INSERT_HEAD(&processes_by_id[process->id % BUCKETS], process, in_table);
	return process;
}

struct process *process_create(struct process *parent)
{
	struct process *process = process_new();

	process->parent = parent;
	LIST_INSERT_HEAD(&parent->children, process, in_parent);
	process->group = parent->group;
	process->session = parent->session;
	process->directory = node_get(parent->directory);
	process->program = node_get(parent->program);
	process->umask = parent->umask;
	memcpy(process->limits, parent->limits, sizeof(process->limits));
	memcpy(process->signals.actions, parent->signals.actions, sizeof(process->signals.actions));
	descriptors_inherit(process);
	return process;
}

void process_free(struct process *process)
{
	if (process->parent)
		LIST_REMOVE(process, in_parent);
	LIST_REMOVE(process, in_all);
	LIST_REMOVE(process, in_table);
	heap_free(process);
}

static void thread_free(struct task *task)
{
	heap_free(CONTAINER_OF(task, struct thread, task));
}

struct thread *thread_create(struct process *process)
{
	struct thread *thread = NEW(struct thread);

	if (!task_init(&thread->task, &process->vm->space, thread_free))
		out_of_memory();
	thread->process = process;
	thread->task.pid = (uint32_t)process->id;
	thread->task.tid = (uint32_t)(process->thread_count++ ? next_id() : process->id);
	TAILQ_INIT(&thread->signals.pending.queue);
	TAILQ_INSERT_TAIL(&process->threads, thread, in_process);
	LIST_INSERT_HEAD(&threads_by_id[thread->task.tid % BUCKETS], thread, in_table);
	threads_alive++;
	return thread;
}

void thread_take_process_id(struct thread *thread)
{
	if (thread->task.tid == thread->task.pid)
		return;
	proc_forget(thread->in_proc);
	thread->in_proc = NULL;
	LIST_REMOVE(thread, in_table);
	thread->task.tid = thread->task.pid;
	LIST_INSERT_HEAD(&threads_by_id[thread->task.tid % BUCKETS], thread, in_table);
}

void thread_retire(struct thread *thread)
{
	struct process *process = thread->process;

	process->usage.cpu_time += thread_cpu_time(thread);
	process->thread_count--;
	TAILQ_REMOVE(&process->threads, thread, in_process);
	LIST_REMOVE(thread, in_table);
	threads_alive--;
	proc_forget(thread->in_proc);
	if (!process->thread_count)
		proc_forget(process->in_proc);
}

static void set_default_limits(struct rlimit64 limits[RLIM_NLIMITS])
{
	uint64_t threads = memory_total() / MEMORY_PER_THREAD;

	for (size_t i = 0; i < RLIM_NLIMITS; i++)
		limits[i] = (struct rlimit64){RLIM64_INFINITY, RLIM64_INFINITY};
	limits[RLIMIT_STACK].rlim_cur = DEFAULT_STACK;
	limits[RLIMIT_CORE].rlim_cur = 0;
	limits[RLIMIT_NOFILE] = (struct rlimit64){DEFAULT_DESCRIPTORS, MAX_DESCRIPTORS};
	limits[RLIMIT_NPROC] = (struct rlimit64){threads, threads};
}

void process_start_first(void)
{
	struct process *process = process_new();

	process->group = process->session = process->id;
	process->umask = DEFAULT_UMASK;
	process->vm = vm_create();
	set_default_limits(process->limits);
	struct thread *thread = thread_create(process);

	thread->task.attention |= ATTEND_OWNER;
	task_start(&thread->task);
}

bool process_is_first(const struct process *process)
{
	return process->id == FIRST_ID;
}

struct thread *thread_find(int id)
{
	struct thread *thread;

	if (!id)
		return current_thread();
	LIST_FOREACH(thread, &threads_by_id[(unsigned)id % BUCKETS], in_table) {
		if (thread->task.tid == (unsigned)id)
			break;
	}
	return thread;
}

struct process *process_find(int id)
{
	struct thread *thread = thread_find(id);
	struct process *process;

	if (thread)
		return thread->process;
	LIST_FOREACH(process, &processes_by_id[(unsigned)id % BUCKETS], in_table) {
		if (process->id == id)
			break;
	}
	return process;
}

unsigned thread_count(void)
{
	return threads_alive;
}

bool others_are_busy(void)
{
	const struct process *process;
	const struct thread *thread;

	LIST_FOREACH(process, &all_processes, in_all) {
		TAILQ_FOREACH(thread, &process->threads, in_process) {
			if (thread != current_thread() && thread->task.state == TASK_READY)
				return true;
		}
	}
	return false;
}

uint64_t thread_cpu_time(const struct thread *thread)
{
	return tsc_to_ns(task_ticks(&thread->task));
}

uint64_t process_cpu_time(const struct process *process)
{
	uint64_t total = process->usage.cpu_time;
	const struct thread *thread;

	TAILQ_FOREACH(thread, &process->threads, in_process)
		total += thread_cpu_time(thread);
	return total;
}

struct usage process_usage(struct process *process)
{
	struct usage usage = process->usage;

	usage.cpu_time = process_cpu_time(process);
	if (process->vm)
		usage.peak_resident = vm_peak_resident(process->vm);
	return usage;
}

void process_interrupt(struct process *process)
{
	struct thread *thread;

	TAILQ_FOREACH(thread, &process->threads, in_process)
		task_interrupt(&thread->task);
}
