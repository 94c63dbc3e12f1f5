/* AMD's LbrExtV2. Entry 0 is the newest. amd.c unfreezes it when it acknowledges an overflow. */
#include "drivers/pmc/lbr.h"

static bool can_freeze(const struct pmc_lbr *lbr)
{
	return wrmsr_checked(IA32_DEBUGCTL, lbr->idle_debug_control | DEBUGCTL_FREEZE_LBRS) &&
	       wrmsr_checked(IA32_DEBUGCTL, lbr->idle_debug_control);
}

static bool probe(struct pmc *pmc)
{
	struct pmc_lbr *lbr = &pmc->lbr;

	if (!rdmsr_checked(AMD_DBG_EXTN_CFG, &lbr->idle_control))
		return false;
	lbr->control_msr = AMD_DBG_EXTN_CFG;
	lbr->idle_control &= ~DBG_EXTN_CFG_LBRV2EN;
	lbr->control = lbr->idle_control | DBG_EXTN_CFG_LBRV2EN;
	return wrmsr_checked(AMD_DBG_EXTN_CFG, lbr->idle_control) &&
	       wrmsr_checked(AMD_LBR_SELECT, 0) && wrmsr_checked(AMD_LBR_TO0, 0) &&
	       (!pmc->caps.lbr.freezes || can_freeze(lbr));
}

static void set_filter(struct pmc *pmc)
{
	wrmsr(AMD_LBR_SELECT, lbr_suppress_bits(pmc->lbr.filter));
	if (pmc->caps.lbr.freezes)
		wrmsr(IA32_DEBUGCTL, pmc->lbr.idle_debug_control | DEBUGCTL_FREEZE_LBRS);
}

static void forget(struct pmc *pmc)
{
	for (uint32_t i = 0; i < pmc->caps.lbr.depth; i++)
		wrmsr(AMD_LBR_TO0 + 2 * i, 0);
}

static unsigned read(const struct pmc *pmc, struct branch *branches, unsigned limit)
{
	unsigned count = 0;

	(void)pmc;
	for (uint32_t i = 0; i < limit; i++) {
		struct lbr_entry raw = {.from = rdmsr(AMD_LBR_FROM0 + 2 * i),
					.to = rdmsr(AMD_LBR_TO0 + 2 * i)};

		branches[count] = lbr_decode_amd(raw);
		count += branches[count].from != 0;
	}
	return count;
}

const struct pmc_backend amd_lbr_backend = {
	.probe = probe,
	.clear = lbr_clear,
	.start = lbr_start,
	.stop = lbr_stop,
	.set_filter = set_filter,
	.forget = forget,
	.read = read,
};
