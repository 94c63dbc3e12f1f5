/*
 * A shorter way through the NMI handler, for when one counter samples and nothing else could see
 * the handler. No counter is stopped: this one is read first and written last, so the events in
 * between are overwritten. Its value shows the overflow, so the status register is left alone.
 * That leaves one write of an MSR. NetBSD's profiler, tprof, works the same way.
 */
#include "drivers/pmc/counters.h"

static bool has_overflowed(const struct pmc *pmc, uint64_t value)
{
	return value <= pmc->slots[0].arm_mask >> 1;
}

/* Another counter has wrapped, or the NMI is not the PMU's. Slot 0's status bit means nothing. */
static __attribute__((noinline)) uint32_t claim_other(struct pmc *pmc,
						      const struct trap_frame *frame)
{
	pmc->active[UNIT_COUNTERS]->claim(pmc, frame);
	pmc->lone.is_stopped = true;
	pmc->lone.value = rdpmc(pmc->lone.index);
	return has_overflowed(pmc, pmc->lone.value) ? BIT(0) : pmc_claim_spurious(pmc);
}

static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	uint64_t value = rdpmc(pmc->lone.index);

	pmc->lone.is_claimed = true;
	pmc->lone.value = value;
	pmc->lone.period = 0;
	return likely(has_overflowed(pmc, value)) ? BIT(0) : claim_other(pmc, frame);
}

static void release(struct pmc *pmc)
{
	struct pmc_lone *lone = &pmc->lone;
	uint64_t start = -lone->period & pmc->slots[0].arm_mask;

	lone->is_claimed = false;
	if (likely(lone->period))
		wrmsr(pmc->slots[0].arm_msr, start);
	if (unlikely(lone->is_stopped)) {
		lone->is_stopped = false;
		pmc->active[UNIT_COUNTERS]->release(pmc);
	} else if (lone->is_masked) {
		pmc_unmask();
		if (has_overflowed(pmc, rdpmc(lone->index)) && start)
			counters_repeat_interrupt(pmc);
	}
}

const struct pmc_backend lone_backend = {.claim = claim, .release = release};

/* A wrap that falls together with a sample goes unseen, so two between takes must be rare. */
static bool others_can_run(struct pmc *pmc)
{
	FOR_EACH_COUNTER(counter, pmc)
		if (counter->slot && (pmc->slots[counter->slot].flags & EVENT_KERNEL ||
				      caps_count_mask(&pmc->caps, counter->number) < BIT(47)))
			return false;
	return true;
}

bool pmc_shorten_handler(struct pmc *pmc)
{
	const struct pmc_backend *backend = pmc->active[UNIT_COUNTERS];
	uint8_t number = pmc->counters.list[0].number;
	uint64_t value;

	if (!backend || backend == &netburst_backend || pmc->start != backend->start ||
	    pmc->lone.has_failed || pmc->counters.sampled != BIT(number) ||
	    !pmc_is_counter(pmc, 0) || pmc_is_precise(pmc, 0) || !others_can_run(pmc) ||
	    !rdpmc_checked(counters_rdpmc_index(number), &value))
		return false;
	pmc->lone.index = counters_rdpmc_index(number);
	pmc->lone.is_masked = backend != &amd_backend || pmc->caps.hypervisor;
	pmc->claim = claim;
	pmc->release = release;
	return true;
}
