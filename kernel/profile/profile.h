/*
 * The calls by which the kernel tells the profiler about tasks and code. They need the kernel lock.
 * Each logs its records after all samples taken so far, and its time is not measured.
 */
#pragma once

#include "common/plan.h"
#include "kernel/sched/task.h"

/* A range of executable memory. */
struct code {
	uint64_t start, end;
	/* The rest is for an ELF file, and zero for any other code. */
	const char *path;               /* in the guest; it must last until the run ends */
	const struct plan_image *image; /* NULL for a file that the program made */
	uint64_t bias;                  /* run-time address less link address */
	uint64_t log_address; /* bias plus the first executable segment's address, rounded down to
				 its p_align */
};

/*
 * A task is about to start. It is the first of the run if it has no parent (it may then be running
 * already, and is measured from here), a thread if it has its parent's pid, and otherwise a new
 * process. A process with its own address space inherits the parent's code map. Returns false,
 * having done nothing, if memory is exhausted.
 */
bool profile_spawn(struct task *task, const struct task *parent, const char *name);

/*
 * The current task, the only one left in its process, has moved to an empty space for a new
 * program. `program` is as it will be passed to profile_map_code; `loader_address` is the
 * `log_address` of its interpreter, or 0.
 */
void profile_exec(const struct code *program, uint64_t loader_address, const char *name);

/* Adds code to the current task's address space. Returns false if memory is exhausted. */
bool profile_map_code(const struct code *code);

/* Call this before any code of the current task in [start, end) stops being executable. */
void profile_unmap_code(uint64_t start, uint64_t end);

/* A process has new arguments. `text` fits in NOTE_MAX_ARGUMENTS. */
void profile_arguments(uint32_t pid, const char *text);

/* The current task has a new name. */
void profile_rename(const char *name);

/* The current task is about to leave its space and exit, maybe as the last of its process. */
void profile_exit(bool last);

/* A signal is about to end the current process: logs the cause and a backtrace. */
void profile_crash(uint32_t signal, const char *message);

/*
 * Logs something that the program asked for in vain (enum missed). `name` may be NULL. The caller
 * leaves out repeats.
 */
void profile_missed(enum missed what, uint32_t number, const char *name);

/*
 * Bracket work in the current task that is the profiler's and not the program's, such as copying
 * its output for the link. They nest, and the task may not sleep between them.
 */
static inline void profile_pause(void)
{
	counters_pause();
}

static inline void profile_resume(void)
{
	counters_resume();
}
