/* Intel's architectural LBR. Entry 0 is always the newest. */
#include "drivers/pmc/backend.h"
#include "drivers/pmc/records.h"
#include "drivers/pmc/registers.h"

static bool probe(struct pmc *pmc)
{
	uint64_t idle = pmc->records.idle_debug_control, value;

	return wrmsr_checked(IA32_LBR_CTL, 0) &&
	       wrmsr_checked(IA32_LBR_DEPTH, pmc->caps.records.depth) &&
	       rdmsr_checked(IA32_LBR_INFO0 + pmc->caps.records.depth - 1U, &value) &&
	       wrmsr_checked(IA32_DEBUGCTL, idle | DEBUGCTL_FREEZE_LBRS) &&
	       wrmsr_checked(IA32_DEBUGCTL, idle);
}

static void set_filter(struct pmc *pmc)
{
	pmc->records.control = records_admit_bits(&pmc->caps.records, pmc->records.filter);
	wrmsr(IA32_DEBUGCTL, pmc->records.idle_debug_control | DEBUGCTL_FREEZE_LBRS);
}

static void clear(struct pmc *pmc)
{
	wrmsr(IA32_DEBUGCTL, pmc->records.idle_debug_control);
}

static void forget(struct pmc *pmc)
{
	wrmsr(IA32_LBR_DEPTH, pmc->caps.records.depth);
}

static void start(struct pmc *pmc)
{
	pmc->records.started = true;
	wrmsr(IA32_LBR_CTL, pmc->records.control);
}

static void stop(struct pmc *pmc)
{
	pmc->records.started = false;
	wrmsr(IA32_LBR_CTL, 0);
}

/* Under a hypervisor's version 2 PMU, the freeze works by turning recording off. */
static void release(struct pmc *pmc)
{
	if (pmc->caps.version < 4 && pmc->records.started)
		wrmsr(IA32_LBR_CTL, pmc->records.control);
}

static unsigned read(const struct pmc *pmc, struct branch *branches)
{
	const struct records_caps caps = pmc->caps.records;
	uint32_t count = 0;

	for (; count < caps.depth; count++) {
		struct raw_record raw = {.from = rdmsr(IA32_LBR_FROM0 + count)};

		if (!raw.from)
			break;
		raw.to = rdmsr(IA32_LBR_TO0 + count);
		raw.info = rdmsr(IA32_LBR_INFO0 + count);
		branches[count] = records_decode_architectural(&caps, raw);
	}
	return count;
}

const struct pmc_backend architectural_lbr_backend = {
	.probe = probe,
	.clear = clear,
	.start = start,
	.stop = stop,
	.release = release,
	.set_filter = set_filter,
	.forget = forget,
	.read = read,
};
