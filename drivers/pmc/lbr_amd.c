/* AMD's LbrExtV2. Entry 0 is the newest. The acknowledgement in amd.c thaws it. */
#include "drivers/pmc/backend.h"
#include "drivers/pmc/records.h"
#include "drivers/pmc/registers.h"

static bool probe(struct pmc *pmc)
{
	struct pmc_records *records = &pmc->records;

	if (!rdmsr_checked(AMD_DBG_EXTN_CFG, &records->idle_control))
		return false;
	records->idle_control &= ~DBG_EXTN_CFG_LBRV2EN;
	records->control = records->idle_control | DBG_EXTN_CFG_LBRV2EN;
	return wrmsr_checked(AMD_DBG_EXTN_CFG, records->idle_control) &&
	       wrmsr_checked(AMD_LBR_SELECT, 0) && wrmsr_checked(AMD_LBR_TO0, 0);
}

static void set_filter(struct pmc *pmc)
{
	wrmsr(AMD_LBR_SELECT, records_suppress_bits(pmc->records.filter));
	if (pmc->caps.records.freezes)
		wrmsr(IA32_DEBUGCTL, pmc->records.idle_debug_control | DEBUGCTL_FREEZE_LBRS);
}

static void clear(struct pmc *pmc)
{
	wrmsr(IA32_DEBUGCTL, pmc->records.idle_debug_control);
}

static void forget(struct pmc *pmc)
{
	for (uint32_t i = 0; i < pmc->caps.records.depth; i++)
		wrmsr(AMD_LBR_TO0 + 2 * i, 0);
}

static void start(struct pmc *pmc)
{
	wrmsr(AMD_DBG_EXTN_CFG, pmc->records.control);
}

static void stop(struct pmc *pmc)
{
	wrmsr(AMD_DBG_EXTN_CFG, pmc->records.idle_control);
}

static unsigned read(const struct pmc *pmc, struct branch *branches)
{
	unsigned count = 0;

	for (uint32_t i = 0; i < pmc->caps.records.depth; i++) {
		struct raw_record raw = {.from = rdmsr(AMD_LBR_FROM0 + 2 * i),
					 .to = rdmsr(AMD_LBR_TO0 + 2 * i)};

		branches[count] = records_decode_amd(raw);
		count += branches[count].from != 0;
	}
	return count;
}

const struct pmc_backend amd_lbr_backend = {
	.probe = probe,
	.clear = clear,
	.start = start,
	.stop = stop,
	.set_filter = set_filter,
	.forget = forget,
	.read = read,
};
