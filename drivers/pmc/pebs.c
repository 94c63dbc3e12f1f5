/*
 * PEBS. A precise slot is a core counter that does not interrupt. When it overflows, the CPU writes
 * a record, and the first record in the buffer raises the PMI. The counter then goes on from 0, so
 * it is read and armed like any other.
 */
#include "drivers/pmc/counters.h"

#define IA32_MISC_ENABLE  0x1a0
#define IA32_PEBS_ENABLE  0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define IA32_DS_AREA      0x600

#define CPUID_1_EDX_DS        BIT(21)
#define MISC_PEBS_UNAVAILABLE BIT(12)
#define LATENCY_ENABLE_SHIFT  32 /* with fixed formats, load latency has enable bits of its own */

static bool probe(struct pmc *pmc)
{
	struct pmc_pebs *pebs = &pmc->pebs;
	uint64_t capabilities, misc;

	if (!pmc->caps.has_capabilities || !(cpuid(1, 0).edx & CPUID_1_EDX_DS) ||
	    !rdmsr_checked(IA32_PERF_CAPABILITIES, &capabilities) ||
	    !rdmsr_checked(IA32_MISC_ENABLE, &misc) || misc & MISC_PEBS_UNAVAILABLE)
		return false;
	pebs->format = pebs_format(&pmc->caps, capabilities);
	pebs->store.base = pebs->store.index = pebs->records;
	pebs->store.threshold = pebs->records + pebs_record_size(pebs->format) / sizeof(uint64_t);
	pebs->store.maximum = pebs->records + COUNT_OF(pebs->records);
	return pebs->format && wrmsr_checked(IA32_PEBS_ENABLE, 0) &&
	       wrmsr_checked(IA32_DS_AREA, (uint64_t)&pebs->store) &&
	       (pebs->format < PEBS_FIRST_ADAPTIVE ||
		wrmsr_checked(MSR_PEBS_DATA_CFG, PEBS_GROUPS));
}

void pebs_program(struct pmc *pmc, bool on)
{
	uint64_t enable = 0;

	FOR_EACH_COUNTER(counter, pmc) {
		if (!on || !counter->is_precise)
			continue;
		enable |= BIT(counter->number);
		if (counter->extra_msr == MSR_PEBS_LD_LAT && pmc->pebs.format < PEBS_FIRST_ADAPTIVE)
			enable |= BIT(counter->number + LATENCY_ENABLE_SHIFT);
	}
	if (enable == pmc->pebs.enable)
		return;
	pmc->pebs.enable = enable;
	pmc->pebs.store.index = pmc->pebs.store.base;
	wrmsr(IA32_PEBS_ENABLE, enable);
}

/*
 * Returns the slots that the record is for. A counter that has been armed since has left a stale
 * one. Haswell names every counter that has overflowed, so it can leave the owner in doubt.
 */
static uint32_t take_record(struct pmc *pmc, const struct pebs_fields *fields)
{
	uint64_t owners = fields->counters & pmc->counters.precise;
	uint32_t slots = 0;

	if (!owners && pmc->pebs.format == 2)
		owners = pmc->counters.precise;
	FOR_EACH_COUNTER(counter, pmc) {
		struct pmc_slot *slot = &pmc->slots[counter->slot];

		if (!(owners & BIT(counter->number)) ||
		    counters_top_bit(rdmsr(slot->arm_msr), slot->arm_mask))
			continue;
		slots |= 1U << counter->slot;
		slot->record.ip = pmc->pebs.format == 2 && owners & (owners - 1) ? 0 : fields->ip;
		slot->record.next = fields->next;
		if (slot->flags & EVENT_DATA)
			slot->record.access = pebs_decode_access(&pmc->caps, counter->code, fields);
	}
	return slots;
}

/* The core counters have been frozen. The CPU itself clears the status of a precise counter. */
static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_pebs *pebs = &pmc->pebs;
	size_t words = (size_t)(pebs->store.threshold - pebs->store.base);
	const uint64_t *end = pebs->store.index;
	uint32_t slots = PMC_EXPECTED;

	(void)frame;
	pmc->counters.status &= ~pmc->counters.precise;
	if (end == pebs->store.base)
		return 0;
	for (const uint64_t *record = pebs->store.base; record + words <= end; record += words) {
		struct pebs_fields fields = pebs_fields(pebs->format, record);

		slots |= take_record(pmc, &fields);
	}
	pebs->store.index = pebs->store.base;
	pmc_expect_spurious_nmi(pmc);
	return slots;
}

/* The counters do all but the claim. */
const struct pmc_backend pebs_backend = {.probe = probe, .claim = claim};
