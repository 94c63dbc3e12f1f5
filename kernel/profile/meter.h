/*
 * A CPU's meter credits what its counters see to the right thread and event. The NMI handler reads
 * and writes the structures here, but must not call the functions, except for meter_of.
 */
#pragma once

#include "common/plan.h"
#include "kernel/core/cpu.h"
#include "kernel/profile/period.h"
#include "kernel/profile/ring.h"
#include "kernel/profile/software.h"
#include "kernel/profile/unwind.h"

struct thread_profile;

/* One sampled event on one CPU. */
struct sampler {
	uint32_t id, flags; /* as in a struct sample of ring 3 */
	struct period period;
	uint64_t remaining; /* of a software event's period */
	bool was_throttled; /* set in NMI */

	/* Guarded by the link. */
	uint64_t logged_period;
	uint32_t thinning; /* counts samples, so that every 2^n-th can be kept */
};

/* Totals over all runs. This CPU's NMI handler writes them, except where noted. */
struct totals {
	uint64_t taken, unclaimed_nmis, other_nmis;
	uint64_t lost[LOSS_CAUSES];           /* LOSS_THINNED is guarded by the link */
	uint64_t fired, deferred, interrupts; /* this CPU, with interrupts off */
};

/*
 * During a run, only its own CPU writes a meter, apart from the ring's tail and the fields that the
 * link guards. Between runs, the boot CPU sets up the samplers of every CPU.
 */
struct meter {
	/* What the usual sample needs comes first, so that it takes few cache lines. */
	_Alignas(CACHE_LINE) struct ring ring;
	struct thread_profile *thread; /* whom the counters run for, unless they are paused */
	bool has_branches;
	bool has_history; /* the LBR keeps all of the program's branches, for precise samples */
	bool is_usual;    /* slot 0 samples event 0, in ring 3 too, with chains and not precisely */
	struct totals totals;
	_Alignas(CACHE_LINE) struct sampler samplers[PLAN_MAX_EVENTS];

	uint32_t counting_slots, sampling_slots;
	uint32_t events; /* a bit for each event of the plan that is set up here */
	uint8_t slot_events[PMC_MAX_SLOTS];
	struct sampler *slot_samplers[PMC_MAX_SLOTS];
	struct cpu
		*_Atomic worker; /* was woken for this ring: set in NMI, and cleared by that CPU */
	uint64_t backlog_end;    /* the ring's head at the last record; guarded by the link */

	/* Since the last meter_collect. */
	uint64_t fired[SOFTWARE_EVENT_COUNT][2]; /* in the kernel, in the program */

	uint64_t collections;
	uint64_t costs[OVERHEADS][PMC_MAX_SLOTS];
	uint32_t call_calibrations;
	uint64_t calibrated_at;           /* `collections` then */
	uint64_t counts[PLAN_MAX_EVENTS]; /* in this run */

	struct unwinder kernel_unwinder;
};

/* Each CPU's meter lies right after its struct cpu, so the NMI handler finds it without a load. */
struct metered_cpu {
	struct cpu cpu;
	struct meter meter;
};

static inline struct meter *meter_of(const struct cpu *cpu)
{
	return &((struct metered_cpu *)cpu)->meter;
}

/* Start and stop crediting a thread (NULL is the idle loop). Interrupts must be off. */
void meter_attach(struct thread_profile *thread);
void meter_detach(void);

/* Adds what the counters have seen to the thread's counts and the CPU's. They must be paused. */
void meter_collect(void);

/* Adds `count` to the plan's event number `event`. The counters must be paused. */
void meter_add(unsigned event, uint64_t count);

/* Clears the counts and measures the overheads. Call it before a run, after session_place. */
void meter_reset(void);

/*
 * Returns true if the current call of bareprof.h should do nothing and be made again, so that the
 * cost of leaving the kernel and entering it can be measured. The counters must be paused.
 */
bool meter_calibrate_call(void);

/* Whether the counters would be running if they were not paused. */
bool meter_is_wanted(void);

/* Stops or restarts measuring on every CPU, as the program asks. */
void meter_suspend(bool suspended);
bool meter_was_resumed(void);
