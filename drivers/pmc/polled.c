/*
 * PMUs without global registers: AMD's before PerfMonV2, and Intel's version 1. Each counter is
 * switched by its own select, and overflow shows only in its value.
 */
#include "drivers/pmc/counters.h"

static void write_selects(struct pmc *pmc, uint64_t enable)
{
	FOR_EACH_COUNTER(counter, pmc)
		wrmsr(counter->select_msr, counter->select | enable);
}

void polled_start(struct pmc *pmc)
{
	if (unlikely(pmc->caps.hypervisor))
		counters_recover(pmc);
	pmc->counters.started = true;
	write_selects(pmc, pmc->caps.registers.enable);
}

/* The write that stops a counter can overflow it, and the handler must then leave it stopped. */
void polled_stop(struct pmc *pmc)
{
	pmc->counters.started = false;
	write_selects(pmc, 0);
}

/* NMIs come late on these PMUs. If one serves two overflows, the next one is spurious. */
uint32_t polled_claim(struct pmc *pmc, const struct trap_frame *frame)
{
	uint64_t mask = BIT(pmc->caps.general_width) - 1;
	uint32_t slots = 0;

	(void)frame;
	write_selects(pmc, 0);
	FOR_EACH_COUNTER(counter, pmc)
		if (pmc->counters.sampled & BIT(counter->number) &&
		    !counters_top_bit(rdmsr(counter->count_msr), mask))
			slots |= 1U << counter->slot;
	if (!slots)
		return pmc_claim_spurious(pmc);
	pmc_expect_spurious_nmi(pmc);
	return slots;
}

void polled_release(struct pmc *pmc)
{
	pmc_unmask();
	if (pmc->counters.started)
		write_selects(pmc, pmc->caps.registers.enable);
}

const struct pmc_backend polled_backend = {
	COUNTERS_OPERATIONS, .probe = counters_probe,   .start = polled_start,
	.stop = polled_stop, .claim = polled_claim,     .release = polled_release,
	.arm = counters_arm, .encode = counters_encode,
};
