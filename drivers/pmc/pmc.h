/*
 * The counters of one CPU, whatever its maker. Every call runs on that CPU. Events are added while
 * the counters are stopped, on one CPU at a time, and each takes the next slot from 0. Then the LBR
 * is added, and last the sampling slots are armed. All slots start and stop together. The NMI
 * handler calls pmc_claim; then pmc_skid, pmc_arm, pmc_record and pmc_branches for each claimed
 * slot; and last pmc_release.
 */
#pragma once

#include "arch/x86/msr.h"
#include "common/event.h"
#include "common/sample.h"
#include "drivers/pmc/state.h"

struct pmc_slot_info {
	enum pmclog_class class;
	uint64_t min_period, max_period; /* outside these, the slot would livelock or wrap */
	uint64_t events_per_second;      /* a first guess at the rate; 0 if there is none */
	const char *name;                /* what EVENT_DEFAULT became; else NULL */
};

/*
 * Boot, once on each CPU, one CPU at a time and the boot CPU first: finds out what really counts.
 * Unless it `tries_precise`, no event can be precise.
 */
void pmc_probe(struct pmc *pmc, unsigned cpu_index, bool tries_precise);

/* For the log: a CPU id string and CPU type as FreeBSD has them, and one line on this PMU. */
void pmc_cpu_id(const struct pmc *pmc, char id[64], uint32_t *cpu_type);
const char *pmc_describe(const struct pmc *pmc);

/* NULL, or a line for the user on counters that the CPU has and that cannot be used. */
const char *pmc_trouble(const struct pmc *pmc);

enum pmc_result {
	PMC_ADDED,
	PMC_FULL, /* it would fit beside fewer events */
	PMC_UNAVAILABLE,
};

/*
 * Adds any but a software event; EVENT_SAMPLED asks for NMIs, and only then can it be precise.
 * Unless it was added, `why` says what is wrong and what to try.
 */
enum pmc_result pmc_add(struct pmc *pmc, const struct event *event, struct pmc_slot_info *info,
			const char **why);

/* Turns on the LBR with a filter of BRANCHES_ bits. Returns NULL, or why it cannot. */
const char *pmc_add_branches(struct pmc *pmc, uint32_t filter);

/* Removes every event and turns off the LBR. This is also the first call on a zeroed struct. */
void pmc_clear(struct pmc *pmc);

/*
 * With interrupts off; an NMI may strike anywhere in them. A stopped timer keeps what is left of
 * its period. The instructions from pmc_start's return to pmc_stop's call are counted, plus a
 * constant.
 */
static inline void pmc_start(struct pmc *pmc)
{
	pmc->start(pmc);
}

static inline void pmc_stop(struct pmc *pmc)
{
	pmc->stop(pmc);
}

/* While stopped: the events that a counting slot has seen since the last call. */
uint64_t pmc_take(struct pmc *pmc, unsigned slot);

/*
 * While stopped: how many events a sampling slot lacks until its period ends. Zero or less means
 * that the period has ended that many events ago, and that no NMI will report it. Arm the slot
 * before it starts again.
 */
int64_t pmc_remaining(struct pmc *pmc, unsigned slot);

/* Whether a sampling slot is a counter. The other kinds are the timer and IBS. */
static inline bool pmc_is_counter(const struct pmc *pmc, unsigned slot)
{
	return pmc->slots[slot].unit == UNIT_COUNTERS;
}

/* While stopped, or once for a claimed slot: the events counted since its period ended. */
static inline uint64_t pmc_skid(struct pmc *pmc, unsigned slot)
{
	uint64_t value = pmc->lone.value, postponed = pmc->slots[slot].postponed;

	pmc->slots[slot].postponed = 0;
	if (likely(pmc->lone.is_claimed))
		return postponed + value;
	if (!pmc_is_counter(pmc, slot))
		return 0;
	value = rdmsr(pmc->slots[slot].arm_msr);
	return postponed + (likely(value <= pmc->slots[slot].arm_mask >> 1) ? value : 0);
}

/* The same for a claimed slot that is precise, whose counter has been read with its record. */
static inline uint64_t pmc_record_skid(struct pmc *pmc, unsigned slot)
{
	uint64_t postponed = pmc->slots[slot].postponed;

	pmc->slots[slot].postponed = 0;
	return postponed + pmc->slots[slot].record_skid;
}

/*
 * While stopped, once all is added: if slot 0 is the only one that samples, and no other counts in
 * ring 0, the counters will run on through the NMI handler. Returns whether they will.
 */
bool pmc_shorten_handler(struct pmc *pmc);

/*
 * While stopped, and before the sampling slots are armed: finds how many events each of them counts
 * on the way into the NMI handler and out of it. Until then the cost is taken as 0.
 */
void pmc_measure_handler(struct pmc *pmc);

static inline uint64_t pmc_handler_cost(const struct pmc *pmc, unsigned slot)
{
	return pmc->slots[slot].handler_cost;
}

/*
 * While stopped, in NMI or not: if this counter has overflowed, it will overflow again just after
 * the next start. The events in between are reported as skid, so none is lost.
 */
void pmc_postpone(struct pmc *pmc, unsigned slot);

/* While stopped, or for a claimed slot: overflow after `period` more events. */
static inline void pmc_arm(struct pmc *pmc, unsigned slot, uint64_t period)
{
	if (likely(pmc->lone.is_claimed))
		pmc->lone.period = period;
	else
		pmc->slots[slot].arm(pmc, &pmc->slots[slot], period);
}

/* While stopped: clears the LBR, so that a thread does not see the branches of another. */
void pmc_forget_branches(struct pmc *pmc);

/*
 * NMI: hides the handler from the counters, and returns a bit for each slot that has overflowed,
 * also if it has been stopped since. PMC_EXPECTED alone means a PMU or timer NMI that has no
 * sample; it never comes with other bits.
 */
#define PMC_EXPECTED 0x80000000U
static inline uint32_t pmc_claim(struct pmc *pmc, const struct trap_frame *frame)
{
	return pmc->claim(pmc, frame);
}

static inline bool pmc_is_precise(const struct pmc *pmc, unsigned slot)
{
	return pmc->slots[slot].flags & EVENT_PRECISE;
}

/* NMI: the record of a precise slot that has been claimed. If its `ip` is 0, it is of no use. */
static inline const struct precise_record *pmc_record(const struct pmc *pmc, unsigned slot)
{
	return &pmc->slots[slot].record;
}

/* NMI: stores up to SAMPLE_MAX_BRANCHES, newest first, and returns how many. */
unsigned pmc_branches(struct pmc *pmc, struct branch *branches);

/* NMI, after every pmc_claim: lets the counters run again, unless they are stopped. */
static inline void pmc_release(struct pmc *pmc)
{
	pmc->release(pmc);
}

/*
 * Single-stepping on branches, while the LBR is not added: with RFLAGS.TF set, only taken branches
 * trap. pmc_can_step checks that the registers are there and keep their bits, and prepares them,
 * but only a trial shows that they work. Each debug exception turns stepping off.
 */
bool pmc_can_step(struct pmc *pmc);
void pmc_step(struct pmc *pmc, bool on);

/* In the debug exception: where the branch to `target` came from, or 0 if none was recorded. */
uint64_t pmc_step_source(const struct pmc *pmc, uint64_t target);

/* Running totals that qualify a measurement. `smis` is UINT64_MAX if unknown, the others 0. */
struct pmc_conditions {
	uint64_t actual_cycles, reference_cycles, smis;
};

struct pmc_conditions pmc_conditions(const struct pmc *pmc);
