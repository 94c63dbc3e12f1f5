/* Processes and their threads. Threads share all but their registers, signal mask and name. */
#pragma once

#include <linux/resource.h>

#include "common/plan.h"
#include "kernel/linux/process/credentials.h"
#include "kernel/linux/process/signal.h"
#include "kernel/sched/task.h"

#define NAME_SIZE 16
#define INIT_ID   1 /* the parent of the first process and of orphans; it does not exist */

/* The statuses that wait4 reports for a stopped and for a continued child. */
#define STATUS_STOPPED   0x7f
#define STATUS_CONTINUED 0xffff

struct wait_queue {
	LIST_HEAD(, wait_entry) entries;
};

/* The wait queues of an object whose reads and writes can block. */
struct channel {
	struct wait_queue waiters;
	struct wait_queue readers; /* woken one at a time; each wakes the next if data is left */
	uint64_t changes;
};

/* Something that waits on many queues at once: a thread in poll, or a watch of epoll. */
struct subscriber {
	void (*wake)(struct subscriber *subscriber); /* may run outside any task */
	SLIST_HEAD(, wait_entry) entries;
};

struct usage {
	uint64_t cpu_time, faults, peak_resident;
};

struct cpu_set {
	uint64_t words[PLAN_MAX_CPUS / 64];
};

struct thread {
	struct task task;
	struct process *process;
	char name[NAME_SIZE];
	bool is_renamed;     /* the profiler has not been told the new name */
	bool may_probe_rseq; /* it has not called rseq since execve */
	struct thread_signals signals;
	struct cpu_set forbidden_cpus;
	uint64_t set_id_at;          /* where the thread stores its ID when it first runs, or 0 */
	uint64_t clear_id_at;        /* a futex to clear and wake when it exits, or 0 */
	uint64_t robust_list;        /* the mutexes to hand on when it exits, or 0 */
	struct process *vfork_child; /* the child of vfork that it waits for */
	struct node *in_proc;        /* its folder in /proc, created on first lookup */
	TAILQ_ENTRY(thread) in_process;
	struct subscriber *subscriber; /* see wait_subscribe */
	RB_ENTRY(thread) in_table;
};

struct process {
	struct vm *vm;
	struct descriptor *descriptors;
	unsigned descriptor_room;
	unsigned descriptors_used; /* every descriptor below this one is open */
	struct node *directory, *program;
	struct node *in_proc; /* its folder in /proc, created on first lookup */
	uint32_t umask;
	uint64_t arguments_hash; /* of those that the profiler knows */
	struct credentials credentials;
	struct rlimit64 limits[RLIM_NLIMITS];

	int id, group, session;
	struct process *parent; /* NULL for INIT_ID */
	LIST_HEAD(, process) children, waitable_children;
	LIST_ENTRY(process) in_parent, in_waitable, in_all;
	RB_ENTRY(process) in_table;
	struct wait_queue events;    /* woken when a child changes state */
	struct thread *vfork_parent; /* blocked until this process execs or exits */

	TAILQ_HEAD(, thread) threads;
	unsigned thread_count;
	bool ending;             /* every thread except `survivor` must exit */
	struct thread *survivor; /* the thread that is in execve, or NULL */
	bool stopped;
	bool is_waitable; /* wait4 has not collected `status` yet */
	int status;
	int exit_signal;
	int parent_death_signal;

	struct process_signals signals;
	struct channel signal_arrivals; /* for signalfd */
	LIST_HEAD(, signal_timer) timers;
	uint64_t ticks;                     /* the group_ticks of its threads */
	struct usage usage, children_usage; /* read `usage` through process_usage */
};

static inline struct thread *current_thread(void)
{
	return CONTAINER_OF(current_task(), struct thread, task);
}

static inline struct process *current_process(void)
{
	return current_thread()->process;
}

static inline int process_parent_id(const struct process *process)
{
	return process->parent ? process->parent->id : INIT_ID;
}

static inline bool thread_must_exit(const struct thread *thread)
{
	return thread->process->ending && thread->process->survivor != thread;
}

/* process.c */

extern LIST_HEAD(process_list, process) all_processes;

/* Creates the first process, whose thread executes the program when it first runs. */
void process_start_first(void);
bool process_is_first(const struct process *process);

/* Creates a child that inherits from `parent`, but has no memory or threads yet. */
struct process *process_create(struct process *parent);
void process_free(struct process *process);

/* Sets is_waitable, and updates the parent's list of waitable children. */
void process_set_waitable(struct process *process, bool is_waitable);

/* Creates a thread without starting it. The first thread gets the process's ID. */
struct thread *thread_create(struct process *process);

/* Gives the process's ID to its only remaining thread, as execve does. */
void thread_take_process_id(struct thread *thread);

/* Removes a thread from all tables. The scheduler frees it after it has exited. */
void thread_retire(struct thread *thread);

/* An ID of 0 means the current thread or process. These return NULL for an unknown ID. */
struct thread *thread_find(int id);
struct process *process_find(int id);

unsigned thread_count(void);

/* Returns whether any thread besides the current one is running or ready to run. */
bool others_are_busy(void);

uint64_t thread_cpu_time(const struct thread *thread);
uint64_t process_cpu_time(const struct process *process);
struct usage process_usage(struct process *process);

/* Makes each thread of the process call linux_do_pending_work. */
void process_interrupt(struct process *process);

/* wait.c */

/* Sleeps, and may wake spuriously. Returns 0, -ETIMEDOUT or -ERESTARTSYS. */
long wait_until(uint64_t deadline);

/* Sleeps like wait_until, but also returns when the queue is woken. */
long wait_on(struct wait_queue *queue, uint64_t deadline);

/*
 * If the current thread has a subscriber, the next wake-up of this queue will call that. The
 * queue's owner calls wake_all before freeing it.
 */
void wait_subscribe(struct wait_queue *queue);
void wait_unsubscribe(struct subscriber *subscriber);

/* A subscriber that wakes a task. */
struct sleeper {
	struct subscriber subscriber;
	struct task *task;
};

struct sleeper sleeper_for_current_task(void);

/* Wakes the first subscriber of a queue that is not empty, and removes it from the queue. */
void wake_first(struct wait_queue *queue);

static inline void wake_one(struct wait_queue *queue)
{
	if (!LIST_EMPTY(&queue->entries))
		wake_first(queue);
}

static inline void wake_all(struct wait_queue *queue)
{
	while (!LIST_EMPTY(&queue->entries))
		wake_first(queue);
}

static inline void channel_changed(struct channel *channel)
{
	channel->changes++;
	wake_all(&channel->waiters);
	wake_one(&channel->readers);
}

/* exit.c */

/* Makes every thread exit before it next runs the program. `status` is as wait4 gives it. */
void process_end(struct process *process, int status);
_Noreturn void thread_exit(void);

/* Releases robust futexes, wakes joiners and resumes a vfork parent, before exit or exec. */
void thread_leave_memory(void);

/* Tells the parent of an exit, stop or continuation, which is in process->status. */
void process_report(struct process *process);

/* reap.c */
/* Describes child->status in the form that SIGCHLD and waitid use. */
siginfo_t child_siginfo(const struct process *child);

/* exec.c: the first thread calls exec_first, which builds the files and executes the program. */
void exec_set_plan(const struct plan *planned);
void exec_first(void);

/* arguments.c: process_log_arguments tells the profiler the arguments, if they have changed. */
void arguments_set_plan(const struct plan *planned);
void process_log_arguments(struct process *process);

/* identity.c */
void thread_rename(struct thread *thread, const char name[NAME_SIZE]);

/* futex.c */
void futex_store_and_wake(uint64_t address, uint32_t value);
void futex_release_robust(uint64_t list);

/* alarm.c: deletes a process's timers. Unless `all` is set, those of setitimer are kept. */
void timers_remove(struct process *process, bool all);

/* schedule.c: moves the current thread to another CPU if its affinity excludes this one. */
void affinity_enforce(void);

/* Returns whether the thread must stop waiting and go to linux_do_pending_work. */
static inline bool thread_has_signal(const struct thread *thread)
{
	const struct process *process = thread->process;

	return (thread->signals.pending.set | process->signals.pending.set) &
		       ~thread->signals.blocked ||
	       process->stopped || thread_must_exit(thread);
}
