/* Intel's architectural LBR. Entry 0 is always the newest. */
#include "drivers/pmc/lbr.h"

static bool probe(struct pmc *pmc)
{
	uint64_t idle = pmc->lbr.idle_debug_control, value;

	pmc->lbr.control_msr = IA32_LBR_CTL;
	return wrmsr_checked(IA32_LBR_CTL, 0) &&
	       wrmsr_checked(IA32_LBR_DEPTH, pmc->caps.lbr.depth) &&
	       rdmsr_checked(IA32_LBR_INFO0 + pmc->caps.lbr.depth - 1U, &value) &&
	       wrmsr_checked(IA32_DEBUGCTL, idle | DEBUGCTL_FREEZE_LBRS) &&
	       wrmsr_checked(IA32_DEBUGCTL, idle);
}

static void set_filter(struct pmc *pmc)
{
	pmc->lbr.control = lbr_admit_bits(&pmc->caps.lbr, pmc->lbr.filter);
	wrmsr(IA32_DEBUGCTL, pmc->lbr.idle_debug_control | DEBUGCTL_FREEZE_LBRS);
}

static void forget(struct pmc *pmc)
{
	wrmsr(IA32_LBR_DEPTH, pmc->caps.lbr.depth);
}

static unsigned read(const struct pmc *pmc, struct branch *branches, unsigned limit)
{
	const struct lbr_caps caps = pmc->caps.lbr;
	uint32_t count = 0;

	for (; count < limit; count++) {
		struct lbr_entry raw = {.from = rdmsr(IA32_LBR_FROM0 + count)};

		if (!raw.from)
			break;
		raw.to = rdmsr(IA32_LBR_TO0 + count);
		raw.info = rdmsr(IA32_LBR_INFO0 + count);
		branches[count] = lbr_decode_architectural(&caps, raw);
	}
	return count;
}

const struct pmc_backend architectural_lbr_backend = {
	.probe = probe,
	.clear = lbr_clear,
	.start = lbr_start,
	.stop = lbr_stop,
	.release = lbr_release,
	.set_filter = set_filter,
	.forget = forget,
	.read = read,
};
