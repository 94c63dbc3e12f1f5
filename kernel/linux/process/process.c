/* Creates, finds and frees processes and threads, and accounts for their CPU time. */
#include "kernel/linux/process/process.h"
#include "kernel/linux/clock.h"

#include "kernel/linux/files/generated.h"
#include "kernel/linux/memory/vm.h"

#define FIRST_ID            100
#define DEFAULT_STACK       (8 * MIB)
#define DEFAULT_DESCRIPTORS 1024
#define DEFAULT_UMASK       022

/* Limits the number of threads, so that a fork bomb gets EAGAIN before memory is exhausted. */
#define MEMORY_PER_THREAD (512 * KIB)

struct process_list all_processes;
static RB_HEAD(process_tree, process) processes_by_id;
static RB_HEAD(thread_tree, thread) threads_by_id;
static unsigned threads_alive;

static int compare_processes(const struct process *a, const struct process *b)
{
	return compare_u64((unsigned)a->id, (unsigned)b->id);
}

static int compare_threads(const struct thread *a, const struct thread *b)
{
	return compare_u64(a->task.tid, b->task.tid);
}

RB_GENERATE_INTERNAL(process_tree, process, in_table, compare_processes, static inline)
RB_GENERATE_INTERNAL(thread_tree, thread, in_table, compare_threads, static inline)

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
	RB_INSERT(process_tree, &processes_by_id, process);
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
	process->arguments_hash = parent->arguments_hash;
	process->credentials = parent->credentials;
	memcpy(process->limits, parent->limits, sizeof(process->limits));
	memcpy(process->signals.actions, parent->signals.actions, sizeof(process->signals.actions));
	descriptors_inherit(process);
	return process;
}

void process_set_waitable(struct process *process, bool is_waitable)
{
	if (process->parent && process->is_waitable)
		LIST_REMOVE(process, in_waitable);
	if (process->parent && is_waitable)
		LIST_INSERT_HEAD(&process->parent->waitable_children, process, in_waitable);
	process->is_waitable = is_waitable;
}

void process_free(struct process *process)
{
	ASSERT(!process->thread_count);
	process_set_waitable(process, false);
	if (process->parent)
		LIST_REMOVE(process, in_parent);
	LIST_REMOVE(process, in_all);
	RB_REMOVE(process_tree, &processes_by_id, process);
	channel_changed(&process->signal_arrivals);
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
	thread->task.group_ticks = &process->ticks;
	thread->task.pid = (uint32_t)process->id;
	thread->task.tid = (uint32_t)(process->thread_count++ ? next_id() : process->id);
	TAILQ_INIT(&thread->signals.pending.queue);
	TAILQ_INSERT_TAIL(&process->threads, thread, in_process);
	RB_INSERT(thread_tree, &threads_by_id, thread);
	threads_alive++;
	return thread;
}

void thread_take_process_id(struct thread *thread)
{
	ASSERT(thread->process->thread_count == 1);
	if (thread->task.tid == thread->task.pid)
		return;
	proc_forget(thread->in_proc);
	thread->in_proc = NULL;
	RB_REMOVE(thread_tree, &threads_by_id, thread);
	thread->task.tid = thread->task.pid;
	RB_INSERT(thread_tree, &threads_by_id, thread);
}

void thread_retire(struct thread *thread)
{
	struct process *process = thread->process;

	process->ticks += task_ticks(&thread->task) - thread->task.ticks;
	thread->task.group_ticks = NULL;
	process->thread_count--;
	TAILQ_REMOVE(&process->threads, thread, in_process);
	RB_REMOVE(thread_tree, &threads_by_id, thread);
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

	thread->task.pending_work |= PENDING_PROGRAM;
	task_start(&thread->task);
}

bool process_is_first(const struct process *process)
{
	return process->id == FIRST_ID;
}

struct thread *thread_find(int id)
{
	struct thread key;

	key.task.tid = (uint32_t)id;
	return id ? RB_FIND(thread_tree, &threads_by_id, &key) : current_thread();
}

struct process *process_find(int id)
{
	struct thread *thread = thread_find(id);
	struct process key;

	key.id = id;
	return thread ? thread->process : RB_FIND(process_tree, &processes_by_id, &key);
}

unsigned thread_count(void)
{
	return threads_alive;
}

bool others_are_busy(void)
{
	FOR_EACH_CPU(cpu)
		if (!TAILQ_EMPTY(&cpu->ready) || (cpu->task && cpu != this_cpu()))
			return true;
	return false;
}

uint64_t thread_cpu_time(const struct thread *thread)
{
	return clock_from_ticks(task_ticks(&thread->task));
}

uint64_t process_cpu_time(const struct process *process)
{
	return clock_from_ticks(task_group_ticks(&process->ticks));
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
