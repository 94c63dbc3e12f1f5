/* Intel's legacy LBR: a ring of registers, in one of eight formats. */
#include "drivers/pmc/lbr.h"

static uint32_t first_from(const struct pmc *pmc)
{
	return caps_quirk(&pmc->caps, QUIRK_CORE2_LBR) ? MSR_CORE2_LBR_FROM0 : MSR_LBR_FROM0;
}

static uint32_t first_to(const struct pmc *pmc)
{
	return caps_quirk(&pmc->caps, QUIRK_CORE2_LBR) ? MSR_CORE2_LBR_TO0 : MSR_LBR_TO0;
}

static bool probe(struct pmc *pmc)
{
	const struct lbr_caps *caps = &pmc->caps.lbr;
	struct pmc_lbr *lbr = &pmc->lbr;
	uint32_t last = caps->depth - 1U;
	uint64_t value;

	lbr->control_msr = IA32_DEBUGCTL;
	lbr->idle_control = lbr->idle_debug_control;
	lbr->control =
		lbr->idle_debug_control | DEBUGCTL_LBR | (caps->freezes ? DEBUGCTL_FREEZE_LBRS : 0);
	return rdmsr_checked(MSR_LBR_TOS, &value) && wrmsr_checked(first_from(pmc) + last, 0) &&
	       (!caps->format || rdmsr_checked(first_to(pmc) + last, &value)) &&
	       (!lbr_has_info(caps->format) || rdmsr_checked(MSR_LBR_INFO0 + last, &value)) &&
	       (!caps->filters_types || wrmsr_checked(MSR_LBR_SELECT, 0)) &&
	       wrmsr_checked(IA32_DEBUGCTL, lbr->control) &&
	       wrmsr_checked(IA32_DEBUGCTL, lbr->idle_debug_control);
}

static void set_filter(struct pmc *pmc)
{
	pmc->lbr.select = lbr_suppress_bits(pmc->lbr.filter);
	if (pmc->caps.lbr.filters_types)
		wrmsr(MSR_LBR_SELECT, pmc->lbr.select);
}

static void forget(struct pmc *pmc)
{
	uint32_t from = first_from(pmc);

	for (uint32_t i = 0; i < pmc->caps.lbr.depth; i++)
		wrmsr(from + i, 0);
}

/* KVM gives the registers back to the host if it preempts this CPU while recording is off. */
static void restore_filter(const struct pmc *pmc)
{
	if (pmc->caps.hypervisor && pmc->caps.lbr.filters_types)
		wrmsr(MSR_LBR_SELECT, pmc->lbr.select);
}

static void start(struct pmc *pmc)
{
	restore_filter(pmc);
	lbr_start(pmc);
}

static void release(struct pmc *pmc)
{
	restore_filter(pmc);
	lbr_release(pmc);
}

static __attribute__((noinline)) unsigned read_packed(const struct pmc *pmc,
						      struct branch *branches, unsigned limit)
{
	uint32_t last = pmc->caps.lbr.depth - 1U, from = first_from(pmc), to = first_to(pmc);
	uint32_t newest = (uint32_t)rdmsr(MSR_LBR_TOS), count = 0;
	uint8_t format = pmc->caps.lbr.format;

	for (; count < limit; count++) {
		uint32_t at = (newest - count) & last;
		struct lbr_entry raw = {.from = rdmsr(from + at)};

		if (!raw.from)
			break;
		raw.to = format ? rdmsr(to + at) : 0;
		branches[count] = lbr_decode_legacy(format, raw);
	}
	return count;
}

/* Formats with LBR_INFO hold plain addresses, which are read straight into `branches`. */
static unsigned read_with_info(const struct pmc *pmc, struct branch *branches, unsigned limit)
{
	uint32_t last = pmc->caps.lbr.depth - 1U, at = (uint32_t)rdmsr(MSR_LBR_TOS);
	struct branch *branch = branches;

	for (; branch != branches + limit; branch++, at--) {
		at &= last;
		if (!rdmsr_into(MSR_LBR_FROM0 + at, &branch->from))
			break;
		rdmsr_into(MSR_LBR_TO0 + at, &branch->to);
		lbr_decode_info(branch, rdmsr(MSR_LBR_INFO0 + at));
	}
	return (unsigned)(branch - branches);
}

static unsigned read(const struct pmc *pmc, struct branch *branches, unsigned limit)
{
	return lbr_has_info(pmc->caps.lbr.format) ? read_with_info(pmc, branches, limit)
						  : read_packed(pmc, branches, limit);
}

const struct pmc_backend legacy_lbr_backend = {
	.probe = probe,
	.start = start,
	.stop = lbr_stop,
	.release = release,
	.set_filter = set_filter,
	.forget = forget,
	.read = read,
};
