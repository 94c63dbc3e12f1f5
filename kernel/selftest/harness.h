/*
 * The helpers that the checks share. Checks run on the CPU under test, with interrupts off. They
 * use the same drivers as a run, on one counter at a time.
 */
#pragma once

#include "common/plan.h"
#include "common/selftest.h"
#include "drivers/pmc/counters.h"
#include "kernel/core/assert.h"
#include "kernel/core/cpu.h"
#include "kernel/core/lock.h"
#include "kernel/link/print.h"

#define BOTH_RINGS (EVENT_USER | EVENT_KERNEL)

#define DECLARE_CHECK(function, name) void check_##function(struct pmc *pmc);
SELFTEST_CHECKS(DECLARE_CHECK)

/* The options of the command. They stay zero if the plan has none. */
extern struct selftest_details selftest_details;
void selftest_read_details(const struct plan *plan);

/* Whether no CPU before this one has the same kind of core. */
bool first_of_its_kind(const struct cpu *cpu);

/* Each prints one line of TAP. A check that prints none is reported as skipped. */
void expect_between(const char *what, int64_t low, int64_t high, int64_t observed);
void expect(const char *what, int64_t expected, int64_t observed);
void expect_bits(const char *what, uint64_t expected, uint64_t observed);
void skip(const char *what, const char *why);

/* Returns a label like "fixed counter 1, DETAIL", valid until the next call. NULL omits DETAIL. */
const char *counter_label(uint64_t number, const char *detail);

/* The counters that the CPU advertises and that nobody else uses. */
uint64_t counters_to_test(const struct pmc *pmc);

/* Adds an event on one of `counters`, even one that failed the probe. False if none can take it. */
bool add_on(struct pmc *pmc, uint64_t counters, enum generic_event generic, uint32_t flags);
bool add_event_on(struct pmc *pmc, uint64_t counters, const struct event *event);

/* Adds whichever of instructions, cycles and the like this counter can count. */
bool add_any_on(struct pmc *pmc, uint64_t number, uint32_t flags);

/* How far an exact count of `events` may be off. */
int64_t count_slack(const struct pmc *pmc, int64_t events);

/*
 * Measures what ROUNDS iterations of a loop add to each slot. It subtracts a short loop's count
 * from a long one's, which cancels the cost of starting and stopping. Each count is the minimum of
 * several attempts, so that an SMI does not show.
 */
#define ROUNDS 20000
void measure(struct pmc *pmc, void (*loop)(uint64_t rounds), int64_t *counts);

/* From workload.asm. Each loop but the last has one branch a round. */
#define LOOP_INSTRUCTIONS  10
#define CPUID_INSTRUCTIONS 4
void plain_loop(uint64_t rounds);
void other_loop(uint64_t rounds);
void cpuid_loop(uint64_t rounds);
void missing_loop(uint64_t rounds);  /* a cache miss a round */
void guessing_loop(uint64_t rounds); /* a mispredict in every other round */

/* Prepares a page of ring-3 code. Needs the kernel lock; false if memory is exhausted. */
bool user_prepare(void);

/* Runs plain_loop in ring 3. */
void user_loop(uint64_t rounds);
bool user_holds(uint64_t address);

/* Runs RDPMC in ring 3. False if it faults. */
bool user_rdpmc(uint32_t index, uint64_t *value);

/* What the NMIs between nmis_catch and nmis_release found. The first `limit` rearm slot 0. */
struct nmi_log {
	uint64_t period, limit;
	void (*inspect)(struct pmc *pmc, uint64_t nmi); /* after the claim; may be NULL */
	uint64_t overflows, others;
	uint32_t first_lvtpc;
};

void nmis_catch(struct pmc *pmc, struct nmi_log *log);
void nmis_release(struct pmc *pmc);
