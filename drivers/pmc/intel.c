/* Intel's architectural PMU, from version 2. Version 1 is in polled.c. */
#include "drivers/pmc/counters.h"

#define PRIMED_COUNTERS UINT64_C(0xf)

/* Intel's workaround for QUIRK_PRIMING: run these events for a moment before any others. */
static void prime(struct pmc *pmc)
{
	static const uint32_t selects[] = {0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1};

	FOR_EACH_BIT(number, PRIMED_COUNTERS) {
		wrmsr(caps_select_msr(&pmc->caps, number), selects[number]);
		wrmsr(caps_count_msr(&pmc->caps, number), 0);
	}
	wrmsr(IA32_PERF_GLOBAL_CTRL, pmc->counters.idle_control | PRIMED_COUNTERS);
	wrmsr(IA32_PERF_GLOBAL_CTRL, pmc->counters.idle_control);
	FOR_EACH_BIT(number, PRIMED_COUNTERS)
		wrmsr(caps_select_msr(&pmc->caps, number), 0);
}

static void prepare(struct pmc *pmc)
{
	uint64_t ours = pmc->caps.counters & ~(pmc->counters.firmware | pmc->counters.dead);

	pmc->counters.late_unmask = caps_quirk(&pmc->caps, QUIRK_LATE_UNMASK);
	if (caps_quirk(&pmc->caps, QUIRK_PRIMING) && pmc->counters.count &&
	    (ours & PRIMED_COUNTERS) == PRIMED_COUNTERS)
		prime(pmc);
}

static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_counters *counters = &pmc->counters;

	(void)frame;
	wrmsr(IA32_PERF_GLOBAL_CTRL, counters->idle_control);
	counters->status = rdmsr(IA32_PERF_GLOBAL_STATUS);
	if (likely((counters->status & counters->in_use) == counters->first_sampled))
		return counters->first_sampled_slot;
	return counters_claim_status(pmc);
}

/* Acknowledging the overflow also unfreezes the LBR, so it waits until the LBR has been read. */
static void release(struct pmc *pmc)
{
	struct pmc_counters *counters = &pmc->counters;

	wrmsr(IA32_PERF_GLOBAL_OVF_CTRL, counters->status);
	if (!counters->late_unmask) {
		pmc_unmask();
		wrmsr(IA32_PERF_GLOBAL_CTRL, counters->control);
		return;
	}
	wrmsr(IA32_PERF_GLOBAL_CTRL, counters->control);
	pmc_unmask();
	if (rdmsr(IA32_PERF_GLOBAL_STATUS) & counters->pmi_status)
		counters_repeat_interrupt(pmc);
}

const struct pmc_backend intel_backend = {
	COUNTERS_OPERATIONS,     .probe = counters_probe,
	.start = counters_start, .stop = counters_stop,
	.claim = claim,          .release = release,
	.arm = counters_arm,     .encode = counters_encode,
	.prepare = prepare,
};
