/* What the back ends for core counters have in common. */
#pragma once

#include "drivers/pmc/backend.h"
#include "drivers/pmc/extra.h"
#include "drivers/pmc/registers.h"

#define RDPMC_FIXED BIT(30)

#define FOR_EACH_COUNTER(counter, pmc)                              \
	for (struct pmc_counter * (counter) = (pmc)->counters.list; \
	     (counter) < (pmc)->counters.list + (pmc)->counters.count; (counter)++)

/* Events that any code causes. All but a few fixed counters can count one of them. */
static const enum generic_event counters_common_events[] = {
	GENERIC_INSTRUCTIONS, GENERIC_CYCLES, GENERIC_BRANCHES, GENERIC_REFERENCE_CYCLES,
	GENERIC_SLOTS};

/* Sorts the advertised counters into `firmware`, `dead` and `usable`, by their registers alone. */
bool counters_probe(struct pmc *pmc);

enum pmc_result counters_add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			     struct pmc_slot_info *info, const char **why);
const char *counters_encode(const struct pmc *pmc, struct pmc_counter *counter, uint32_t flags);
void counters_clear(struct pmc *pmc);
uint64_t counters_take(struct pmc *pmc, struct pmc_slot *slot);
int64_t counters_remaining(struct pmc *pmc, struct pmc_slot *slot);
void counters_arm(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period);

#define COUNTERS_OPERATIONS                                                  \
	.add = counters_add, .clear = counters_clear, .take = counters_take, \
	.remaining = counters_remaining

/* Writes `list` to the hardware, and turns off the counters that are no longer in it. */
void counters_program(struct pmc *pmc);

/* Turns PEBS on for the precise counters in `list`, or off for all. */
void pebs_program(struct pmc *pmc, bool on);

/* NMI: as pmc_claim, for the precise counters. */
uint32_t pebs_claim(struct pmc *pmc);

/* Rearms counters that have overflowed: KVM can drop a PMI that races with a stop. */
void counters_recover(struct pmc *pmc);

/* For PMUs with global registers. The claim turns `status` into slots, and counts wraps. */
void counters_start(struct pmc *pmc);
void counters_stop(struct pmc *pmc);
uint32_t counters_claim_status(struct pmc *pmc);

/* NMI: for an overflow that came while LVTPC was masked. Its PMI is lost, and no other follows. */
void counters_repeat_interrupt(struct pmc *pmc);

/* What pmc_shorten_handler puts in place of a back end's claim and release. */
extern const struct pmc_backend lone_backend;

/* For PMUs without global registers. */
void polled_start(struct pmc *pmc);
void polled_stop(struct pmc *pmc);
uint32_t polled_claim(struct pmc *pmc, const struct trap_frame *frame);
void polled_release(struct pmc *pmc);

/* A sampling counter runs up from minus its period, so its top bit clears when it overflows. */
static inline bool counters_top_bit(uint64_t value, uint64_t mask)
{
	return value & (mask ^ mask >> 1);
}

static inline uint32_t counters_rdpmc_index(uint64_t number)
{
	return (uint32_t)(number < FIRST_FIXED ? number : RDPMC_FIXED | (number - FIRST_FIXED));
}
