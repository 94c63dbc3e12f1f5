/* The state of the run that is in progress, and the ways to end it. */
#pragma once

#include "arch/x86/trap.h"
#include "common/plan.h"

/* The conditions that can differ between the runs of one boot. */
struct variation {
	uint64_t seed;
	uint32_t slice_ns;
	bool is_batch; /* as with SCHED_BATCH, the end of a sleep does not cut a time slice short */
	uint32_t stack, heap, program, mappings, physical; /* bytes by which each is moved */
	uint32_t clock_shift; /* the program's clocks go 2 to this power times too fast */
};

/* kernel/run fills in the first group before each run. The kernel lock guards the rest. */
struct run {
	bool in_ring0;
	bool is_shown, is_reported;
	bool is_sampled;  /* it is the run that `stat --vary` adds for samples */
	bool logs_output; /* as NOTE_OUTPUT */
	uint32_t number;  /* as in NOTE_COUNT */
	struct variation variation;
	uint64_t start_tsc;

	_Atomic bool has_ended;
	enum run_end end;
	uint32_t status;
	uint64_t ticks;    /* from the start to the end */
	char failure[256]; /* what run_fail was told, or an empty string */
};

extern struct run current_run;

/* The TSC when this run started, which is zero on the program's monotonic clock. */
static inline uint64_t run_start_tsc(void)
{
	return current_run.start_tsc;
}

/* False in the runs of `stat` whose output and files are not sent. */
static inline bool run_is_shown(void)
{
	return current_run.is_shown;
}

/* True in the runs whose processes and mappings are logged. */
static inline bool run_is_described(void)
{
	return current_run.is_shown || current_run.is_sampled;
}

/* True in the passes of the first run after the warm-up, whose exits and switches are logged. */
static inline bool run_is_reported(void)
{
	return current_run.is_reported;
}

static inline bool run_has_ended(void)
{
	return current_run.has_ended;
}

/* Whether a frame holds the program's registers rather than the kernel's. Safe in NMI. */
static inline bool program_owns(const struct trap_frame *frame)
{
	return trap_from_user(frame) || (current_run.in_ring0 && (int64_t)frame->rip >= 0);
}

/* Records how the run has ended, unless it had ended already. Needs the kernel lock. */
void run_mark_ended(enum run_end end, uint32_t status);

/* The same from a task, which stops being measured and never runs again. */
_Noreturn void run_end(enum run_end end, uint32_t status);

/* Calls run_end with RUN_FAILED, and leaves a message for the user. */
_Noreturn void run_fail(const char *pattern, ...) PRINTF(1, 2);

/* Asks for this run and all later ones to end soon. It may be called anywhere but in NMI. */
void run_request_end(enum run_end end);
bool run_end_is_requested(void);

/* The scheduler calls this with the kernel lock, to act on such a request. */
void run_poll(void);
