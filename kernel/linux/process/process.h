/* Processes and their threads. Threads share all but their registers, signal mask and name. */
#pragma once

#include <linux/resource.h>

#include "common/plan.h"
#include "kernel/linux/process/signal.h"
#include "kernel/sched/task.h"

#define NAME_SIZE 16
#define INIT_ID   1 /* the parent of the first process and of orphans; it does not exist */

/* What wait4 reports besides an exit or a signal. */
#define STATUS_STOPPED   0x7f
#define STATUS_CONTINUED 0xffff

struct wait_queue {
	LIST_HEAD(, wait_entry) entries;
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
	bool is_renamed;     /* and has yet to tell the profiler */
	bool may_probe_rseq; /* it has not called rseq since it executed a program */
	struct thread_signals signals;
	struct cpu_set forbidden_cpus;
	uint64_t set_id_at;       /* where the thread stores its ID when it first runs, or 0 */
	uint64_t clear_id_at;     /* a futex to clear and wake when it exits, or 0 */
	uint64_t robust_list;     /* the mutexes to hand on when it exits, or 0 */
	struct process *borrower; /* the child of vfork that it waits for */
	struct node *in_proc;     /* its folder there, once that has been looked for */
	TAILQ_ENTRY(thread) in_process;
	bool is_polling; /* see wait_subscribe */
	SLIST_HEAD(, wait_entry) subscriptions;
	RB_ENTRY(thread) in_table;
};

struct process {
	struct vm *vm;
	struct descriptor *descriptors;
	unsigned descriptor_room;
	unsigned descriptors_used; /* all under this are open */
	struct node *directory, *program;
	struct node *in_proc; /* as for a thread */
	uint32_t umask;
	struct rlimit64 limits[RLIM_NLIMITS];

	int id, group, session;
	struct process *parent; /* NULL for INIT_ID */
	LIST_HEAD(, process) children, children_with_news;
	LIST_ENTRY(process) in_parent, in_news, in_all;
	RB_ENTRY(process) in_table;
	struct wait_queue events; /* a child has news */
	struct thread *lender;    /* waits in vfork */

	TAILQ_HEAD(, thread) threads;
	unsigned thread_count;
	bool ending;             /* every thread must exit, but for `survivor` */
	struct thread *survivor; /* is in execve */
	bool stopped;
	bool has_news; /* `status` is for wait4; see process_set_news */
	int status;
	int exit_signal;

	struct process_signals signals;
	LIST_HEAD(, signal_timer) timers;
	uint64_t ticks;                     /* the group_ticks of its threads */
	struct usage usage, children_usage; /* the first has no CPU time; see process_usage */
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

/* The first thread executes the program once it runs. */
void process_start_first(void);
bool process_is_first(const struct process *process);

/* Like `parent`, but without memory or threads. */
struct process *process_create(struct process *parent);
void process_free(struct process *process);

/* Sets has_news, and keeps the parent's list of the children that have news. */
void process_set_news(struct process *process, bool has_news);

/* Not started yet. The first thread of a process has its ID. */
struct thread *thread_create(struct process *process);

/* For the only thread that is left in its process. */
void thread_take_process_id(struct thread *thread);

/* The thread can no longer be found, and is freed once it has exited. */
void thread_retire(struct thread *thread);

/* Take 0 for the current one. NULL if there is none. */
struct thread *thread_find(int id);
struct process *process_find(int id);

unsigned thread_count(void);

/* Whether any thread but the current one is running or ready to. */
bool others_are_busy(void);

uint64_t thread_cpu_time(const struct thread *thread);
uint64_t process_cpu_time(const struct process *process);
struct usage process_usage(struct process *process);

/* Has each of its threads call linux_do_pending_work. */
void process_interrupt(struct process *process);

/* wait.c */

/* Sleeps, maybe for no reason. Returns 0, -ETIMEDOUT or -ERESTART_IF_ASKED. */
long wait_until(uint64_t deadline);

/* The same, and a wake-up of the queue ends it. */
long wait_on(struct wait_queue *queue, uint64_t deadline);

/*
 * If the current thread is_polling, a wake-up of this queue will also end its next wait_until. The
 * queue's owner calls wake_all before freeing it.
 */
void wait_subscribe(struct wait_queue *queue);
void wait_unsubscribe_all(void);

/* A thread leaves the queue as it is woken, so no later wake-up spends time on it. */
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

/* exit.c */

/* Makes every thread exit before it next runs the program. `status` is as wait4 gives it. */
void process_end(struct process *process, int status);
_Noreturn void thread_exit(void);

/* What a thread owes others before it leaves its memory, by exit or by exec. */
void thread_leave_memory(void);

/* Tells the parent of an exit, stop or continuation, which is in process->status. */
void process_report(struct process *process);

/* reap.c */
/* What SIGCHLD and waitid say of process->status. */
siginfo_t child_news(const struct process *child);

/* exec.c: the first thread calls exec_first, which builds the files and executes the program. */
void exec_set_plan(const struct plan *planned);
void exec_first(void);

/* identity.c */
void thread_rename(struct thread *thread, const char name[NAME_SIZE]);

/* futex.c */
void futex_clear_and_wake(uint64_t address);
void futex_release_robust(uint64_t list);

/* alarm.c: with `all` false, the interval timers stay, as they do across exec. */
void timers_remove(struct process *process, bool all);

/* schedule.c: moves the current thread off a CPU that it has forbidden. */
void schedule_obey(void);

/* Whether the thread must stop waiting and go to linux_do_pending_work. */
static inline bool thread_has_signal(const struct thread *thread)
{
	const struct process *process = thread->process;

	return (thread->signals.pending.set | process->signals.pending.set) &
		       ~thread->signals.blocked ||
	       process->stopped || thread_must_exit(thread);
}
