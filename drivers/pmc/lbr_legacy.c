/* Intel's legacy LBR: a ring of registers, in one of eight formats. */
#include "drivers/pmc/lbr.h"

static uint32_t first_from(const struct pmc *pmc)
{
	return caps_quirk(&pmc->caps, QUIRK_CORE2_RECORDS) ? MSR_CORE2_LBR_FROM0 : MSR_LBR_FROM0;
}

static uint32_t first_to(const struct pmc *pmc)
{
	return caps_quirk(&pmc->caps, QUIRK_CORE2_RECORDS) ? MSR_CORE2_LBR_TO0 : MSR_LBR_TO0;
}

static bool probe(struct pmc *pmc)
{
	const struct records_caps *caps = &pmc->caps.records;
	struct pmc_records *records = &pmc->records;
	uint32_t last = caps->depth - 1U;
	uint64_t value;

	records->control_msr = IA32_DEBUGCTL;
	records->idle_control = records->idle_debug_control;
	records->control = records->idle_debug_control | DEBUGCTL_LBR |
			   (caps->freezes ? DEBUGCTL_FREEZE_LBRS : 0);
	return rdmsr_checked(MSR_LBR_TOS, &value) && wrmsr_checked(first_from(pmc) + last, 0) &&
	       (!caps->format || rdmsr_checked(first_to(pmc) + last, &value)) &&
	       (!records_have_info(caps->format) || rdmsr_checked(MSR_LBR_INFO0 + last, &value)) &&
	       (!caps->filters_types || wrmsr_checked(MSR_LBR_SELECT, 0)) &&
	       wrmsr_checked(IA32_DEBUGCTL, records->control) &&
	       wrmsr_checked(IA32_DEBUGCTL, records->idle_debug_control);
}

static void set_filter(struct pmc *pmc)
{
	pmc->records.select = records_suppress_bits(pmc->records.filter);
	if (pmc->caps.records.filters_types)
		wrmsr(MSR_LBR_SELECT, pmc->records.select);
}

static void forget(struct pmc *pmc)
{
	uint32_t from = first_from(pmc);

	for (uint32_t i = 0; i < pmc->caps.records.depth; i++)
		wrmsr(from + i, 0);
}

/* KVM gives the registers back to the host if it preempts this CPU while recording is off. */
static void restore_filter(const struct pmc *pmc)
{
	if (pmc->caps.hypervisor && pmc->caps.records.filters_types)
		wrmsr(MSR_LBR_SELECT, pmc->records.select);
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

ALWAYS_INLINE unsigned read_format(const struct pmc *pmc, struct branch *branches, unsigned limit,
				   uint8_t format)
{
	uint32_t depth = pmc->caps.records.depth, from = first_from(pmc), to = first_to(pmc);
	uint32_t newest = (uint32_t)rdmsr(MSR_LBR_TOS), count = 0;

	for (; count < limit; count++) {
		uint32_t at = (newest - count) & (depth - 1);
		struct raw_record raw = {.from = rdmsr(from + at)};

		if (!raw.from)
			break;
		raw.to = format ? rdmsr(to + at) : 0;
		raw.info = records_have_info(format) ? rdmsr(MSR_LBR_INFO0 + at) : 0;
		branches[count] = records_decode_legacy(format, raw);
	}
	return count;
}

/* The deepest stacks are in format 5 or 7, and get a loop of their own. */
static unsigned read(const struct pmc *pmc, struct branch *branches, unsigned limit)
{
	uint8_t format = pmc->caps.records.format;

	return records_have_info(format) ? read_format(pmc, branches, limit, 5)
					 : read_format(pmc, branches, limit, format);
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
