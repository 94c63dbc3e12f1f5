/*
 * Measures what the NMI handler adds to the counters that count in ring 0. Each NMI of a short
 * series raises the next, which arrives as soon as the handler returns. All that the counters see
 * in between is the way out of the handler and the way back in.
 */
#include "arch/x86/tsc.h"
#include "drivers/pmc/counters.h"

#define TRIAL_NMIS     5
#define TRIAL_PERIOD   BIT(23) /* a cost this high still fits beside the longest period */
#define WHOLE_WRAP     BIT(63) /* starts a counter at 0, so that it seems to have overflowed */
#define DELIVERY_SPINS 4000    /* long enough for the APIC to have latched the next NMI */
#define TIMEOUT_NS     50000000

static bool is_affected(const struct pmc *pmc, const struct pmc_counter *counter)
{
	return pmc->counters.sampled & BIT(counter->number) &&
	       pmc->slots[counter->slot].flags & EVENT_KERNEL;
}

/* Caches and predictors make the cost vary, so keep the minimum, which every NMI pays. */
static void note_cost(struct pmc *pmc, const struct pmc_counter *counter)
{
	struct pmc_slot *slot = &pmc->slots[counter->slot];
	bool is_lone = pmc->lone.is_claimed;
	uint64_t period = is_lone ? WHOLE_WRAP : TRIAL_PERIOD;
	uint64_t cost = ((is_lone ? pmc->lone.value : rdmsr(slot->arm_msr)) + period) &
			caps_count_mask(&pmc->caps, counter->number);

	if (pmc->trial_nmis > 0)
		slot->handler_cost = (uint32_t)min_u64(
			cost, pmc->trial_nmis > 1 ? slot->handler_cost : TRIAL_PERIOD);
	pmc_arm(pmc, counter->slot, period);
}

/* This is not inlined, so that claim_trial saves few registers while the counters still run. */
static __attribute__((noinline)) uint32_t continue_trial(struct pmc *pmc)
{
	FOR_EACH_COUNTER(counter, pmc)
		if (is_affected(pmc, counter))
			note_cost(pmc, counter);
	if (++pmc->trial_nmis < TRIAL_NMIS) {
		apic_send(apic_id(), APIC_NMI);
		for (unsigned i = 0; i < DELIVERY_SPINS; i++)
			compiler_barrier();
	}
	return PMC_EXPECTED;
}

static uint32_t claim_trial(struct pmc *pmc, const struct trap_frame *frame)
{
	pmc->active[UNIT_COUNTERS]->claim(pmc, frame);
	return continue_trial(pmc);
}

static uint32_t claim_lone_trial(struct pmc *pmc, const struct trap_frame *frame)
{
	lone_backend.claim(pmc, frame);
	return continue_trial(pmc);
}

static void run_trial(struct pmc *pmc, const struct pmc_backend *backend)
{
	uint32_t (*claim)(struct pmc * pmc, const struct trap_frame *frame) = pmc->claim;
	void (*release)(struct pmc * pmc) = pmc->release;

	pmc->trial_nmis = 0;
	pmc->claim = claim == lone_backend.claim ? claim_lone_trial : claim_trial;
	pmc->release = claim == lone_backend.claim ? release : backend->release;
	backend->start(pmc);
	apic_send(apic_id(), APIC_NMI);
	for (uint64_t end = tsc_deadline(TIMEOUT_NS);
	     pmc->trial_nmis < TRIAL_NMIS && rdtsc() < end;)
		compiler_barrier();
	backend->stop(pmc);
	pmc->claim = claim;
	pmc->release = release;
}

void pmc_measure_handler(struct pmc *pmc)
{
	bool is_needed = false;

	FOR_EACH_COUNTER(counter, pmc) {
		if (is_affected(pmc, counter)) {
			pmc_arm(pmc, counter->slot, TRIAL_PERIOD);
			is_needed = true;
		}
	}
	if (is_needed)
		run_trial(pmc, pmc->active[UNIT_COUNTERS]);
}
