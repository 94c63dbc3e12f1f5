/*
 * What the profiler keeps for each thread, and its deferred captures. The calls need the kernel
 * lock.
 *
 * The NMI handler reads a thread's stack only inside its unwinder's windows. A sample that needs
 * more waits here until the thread itself, outside NMI, has looked at the page tables and opened
 * another.
 */
#pragma once

#include "kernel/sched/task.h"

#define THREAD_MAX_REGIONS   16
#define THREAD_DEFERRED_SIZE (10 * KIB)

struct open_region {
	uint32_t region;
	uint64_t counts[PLAN_MAX_EVENTS]; /* the thread's, when it entered */
};

/* Written by the thread's own CPU. */
struct thread_profile {
	uint32_t pid, tid;
	struct unwinder *unwinder; /* NULL if no chains are taken; else in a struct user_walker */
	struct task *task;
	struct process_profile *process;
	bool is_measured, has_exited;
	uint32_t deferred_size; /* bytes of samples waiting; NMI adds to it only while measuring */
	uint32_t remaining[PLAN_MAX_EVENTS]; /* of each period, while off the CPU */
	uint64_t counts[PLAN_MAX_EVENTS];
	uint64_t switch_counts[PLAN_MAX_EVENTS]; /* `counts` at the last logged switch */
	uint32_t region_depth;
	struct open_region *regions;            /* THREAD_MAX_REGIONS, once one is entered */
	uint64_t traced_until;                  /* where kernel/cover last stopped stepping it */
	const struct trap_frame *new_registers; /* while they are copied to the task's frame */
	bool is_loading; /* its registers still belong to the program that it has left */
};

/* Gives a task its profile. Returns false if memory is exhausted. */
bool thread_add_profile(struct task *task);
void thread_free_profile(struct task *task);

/* The current task has left its address space. */
void thread_forget_space(struct task *task);

/*
 * These two close every window on [start, end), and clear the caches after code has left the map.
 * They visit only the threads that are on a CPU, so their cost does not grow with the number of
 * threads. The first returns whether it closed a window. Counters are stopped.
 */
bool thread_close_windows(struct space *space, uint64_t start, uint64_t end);
void thread_forget_code(struct space *space);

/* Before a task runs again: does what those two left undone. Returns whether it closed a window. */
bool thread_catch_up(const struct task *task);

/*
 * Keeps a sample whose user chain met an unknown stack, cut back to its first user frame, and asks
 * for PENDING_CAPTURE. Returns false if there is no room. Safe in NMI; needs no lock.
 */
bool thread_defer(struct thread_profile *thread, const struct sample *sample);

/* Finishes and logs the current thread's deferred samples. */
void thread_capture(void);

/* The current thread's chain from where the program was interrupted. Returns its depth. */
size_t thread_backtrace(uint64_t frames[PMCLOG_MAX_FRAMES + UNWIND_SLACK]);
