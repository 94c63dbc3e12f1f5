/* AMD's PerfMonV2. Its older PMUs are in polled.c. */
#include "drivers/pmc/counters.h"

/* The status is masked because some microcode sets bits in it that mean nothing. */
static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_counters *counters = &pmc->counters;

	(void)frame;
	wrmsr(AMD_PERF_GLOBAL_CTL, counters->idle_control);
	counters->status = rdmsr(AMD_PERF_GLOBAL_STATUS) & (counters->in_use | STATUS_LBR_FROZEN);
	return counters_claim_status(pmc);
}

/* AMD leaves LVTPC unmasked, but older versions of KVM do not. */
static void release(struct pmc *pmc)
{
	wrmsr(AMD_PERF_GLOBAL_CLEAR, pmc->counters.status);
	if (pmc->caps.hypervisor)
		pmc_unmask();
	wrmsr(AMD_PERF_GLOBAL_CTL, pmc->counters.control);
}

const struct pmc_backend amd_backend = {
	COUNTERS_OPERATIONS,     .probe = counters_probe,
	.start = counters_start, .stop = counters_stop,
	.claim = claim,          .release = release,
	.arm = counters_arm,     .encode = counters_encode,
};
