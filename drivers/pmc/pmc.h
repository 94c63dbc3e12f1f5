/*
 * The counters of one CPU, whatever its maker. Every call runs on that CPU.
 *
 * Events are added while the counters are stopped. Each takes the next slot, from 0; slots then
 * start and stop together. An NMI is served as: pmc_claim, pmc_branches, pmc_arm for each slot
 * claimed, pmc_release.
 */
#pragma once

#include "common/event.h"
#include "common/sample.h"

#define PMC_MAX_SLOTS 24

/* The rest of the kernel embeds this, zeroed, and reads none of it. */
struct pmc {
	uint32_t slot_count;
};

struct pmc_slot_info {
	enum pmclog_class class;
	uint64_t min_period, max_period; /* outside these, the slot would livelock or wrap */
	uint64_t events_per_second;      /* a first guess at the rate; 0 if there is none */
};

/* Boot, once on each CPU, one CPU at a time and the boot CPU first: finds out what really counts.
 */
void pmc_probe(struct pmc *pmc, unsigned cpu_index);

/* For the log: a CPU id string and CPU type as FreeBSD has them, and one line on this PMU. */
void pmc_cpu_id(const struct pmc *pmc, char id[64], uint32_t *cpu_type);
const char *pmc_describe(const struct pmc *pmc);

enum pmc_result {
	PMC_ADDED,
	PMC_FULL, /* it would fit beside fewer events */
	PMC_UNAVAILABLE,
};

/*
 * Adds a generic, raw, uncore, TSC or timer event; EVENT_SAMPLED asks for NMIs. Unless it was
 * added, `why` says what is wrong and what to try.
 */
enum pmc_result pmc_add(struct pmc *pmc, const struct event *event, struct pmc_slot_info *info,
			const char **why);

/* Turns on branch records with BRANCHES_ bits. Returns NULL, or why there are none. */
const char *pmc_add_branches(struct pmc *pmc, uint32_t filter);

/* Removes every event, and the branch records. */
void pmc_clear(struct pmc *pmc);

/*
 * With interrupts off; an NMI may strike anywhere in them. A stopped timer keeps what is left of
 * its period. The instructions from pmc_start's return to pmc_stop's call are counted, plus a
 * constant.
 */
void pmc_start(struct pmc *pmc);
void pmc_stop(struct pmc *pmc);

/* While stopped: the events that a counting slot has seen since the last call. */
uint64_t pmc_take(struct pmc *pmc, unsigned slot);

/* While stopped: how many events a sampling slot lacks until it overflows; at least 1. */
uint64_t pmc_remaining(struct pmc *pmc, unsigned slot);

/* While stopped, or for a claimed slot: overflow after `period` more events. */
void pmc_arm(struct pmc *pmc, unsigned slot, uint64_t period);

/* While stopped: forget the branch records, which are another thread's. */
void pmc_forget_branches(struct pmc *pmc);

/*
 * NMI: holds the counters, and returns a bit for each slot that has overflowed, also if it has been
 * stopped since. PMC_EXPECTED alone means an NMI of the PMU's or the timer's that has no sample.
 */
#define PMC_EXPECTED 0x80000000U
uint32_t pmc_claim(struct pmc *pmc);

/* NMI: stores up to SAMPLE_MAX_BRANCHES, newest first, and returns how many. */
unsigned pmc_branches(struct pmc *pmc, struct branch *branches);

/* NMI, after every pmc_claim: lets the counters run again, unless they are stopped. */
void pmc_release(struct pmc *pmc);

/* Running totals that qualify a measurement. `smis` is UINT64_MAX if unknown, the others 0. */
struct pmc_conditions {
	uint64_t actual_cycles, reference_cycles, smis;
};

struct pmc_conditions pmc_conditions(const struct pmc *pmc);
