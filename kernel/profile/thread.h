/*
 * What the profiler keeps for each thread and address space. The functions need the kernel lock.
 * The NMI handler must not fault, so it reads a thread's stack only inside windows: ranges of pages
 * that are known to be present. A sample that needs more is deferred until the thread itself,
 * outside NMI, has looked at the page tables and opened another window.
 */
#pragma once

#include "kernel/profile/code_map.h"
#include "kernel/profile/meter.h"
#include "kernel/sched/task.h"

#define THREAD_MAX_REGIONS   16
#define THREAD_DEFERRED_SIZE (10 * KIB)

#define SPACE_WITHDRAWALS_KEPT 16

/* What the stack walk knows of an address space. */
struct space_profile {
	struct code_map code;
	uint64_t code_removals, withdrawals; /* a thread that was off its CPU catches up by these */
	struct withdrawal {
		uint64_t start, end;
	} withdrawn[SPACE_WITHDRAWALS_KEPT]; /* a ring of the latest */
};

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

/* Marks the task as loading a new program, and clears what its unwinder knew of the old one. */
void thread_forget_space(struct task *task);

/* These wrap space_init and space_destroy, and add or free the space's profile. */
bool profile_init_space(struct space *space);
void profile_destroy_space(struct space *space);

/* Moves the current task to another address space, or with NULL to none. */
void thread_set_space(struct space *space);

/* Sends the current task elsewhere in its program. No sample sees half of the change. */
void thread_set_registers(const struct trap_frame *registers);

/*
 * Call before present pages of [start, end) stop being present, or page tables there are freed.
 * Once it returns, no NMI handler on any CPU reads them until the kernel lock is next released.
 */
void profile_withdraw_pages(struct space *space, uint64_t start, uint64_t end);

/* Clears the unwinders' caches after code has left the map. The counters must be paused. */
void thread_forget_code(struct space *space);

/* Starts to measure the task that this CPU has switched to, or the idle loop if `task` is NULL. */
void thread_switch_in(struct task *task);

/*
 * Keeps a sample whose user chain met an unknown stack, cut back to its first user frame, and asks
 * for PENDING_CAPTURE. Returns false if there is no room. Safe in NMI; needs no lock.
 */
bool thread_defer(struct thread_profile *thread, const struct sample *sample);

/* Finishes and logs the current thread's deferred samples. */
void thread_capture(void);

/* A NOTE_BACKTRACE, with room for all that a stack walk may write to its frames. */
union backtrace {
	struct note_backtrace trace;
	struct {
		char header[sizeof(struct note_backtrace)];
		uint64_t frames[PMCLOG_MAX_FRAMES + UNWIND_SLACK];
	};
};

/* The current thread's chain from where the program was interrupted. Returns its depth. */
size_t thread_backtrace(uint64_t *frames);
