/*
 * Stopping this CPU's counters while the profiler does its own work, so that the work is not
 * counted as the program's. These functions must not be called in NMI.
 */
#pragma once

#include "common/base.h"

/* The counters cannot help seeing a part of these actions. The meter subtracts their cost. */
enum overhead {
	OVERHEAD_START,    /* starting the counters, and later stopping them */
	OVERHEAD_CALL,     /* the same, around a call of bareprof.h */
	OVERHEAD_SOFTWARE, /* counting a software event */
	OVERHEADS
};

/* Each CPU writes only its own. */
struct counters {
	uint32_t pauses; /* how deeply the calls of counters_pause are nested */
	bool are_running;
	bool have_thread;              /* the CPU runs a thread that is measured */
	bool are_calibrating;          /* they run even if the program has suspended them */
	uint64_t overheads[OVERHEADS]; /* how often each has happened since meter_collect */
};

/* True while the program has turned measuring off, on every CPU. */
extern _Atomic bool counters_are_suspended;

/* Pauses nest. A task must not sleep while the counters are paused. */
void counters_pause(void);
void counters_resume(void);
void counters_resume_after(enum overhead overhead);
