/*
 * The Pentium 4's counters. Each has a CCCR, which picks one of the ESCRs wired to that counter,
 * and the ESCR picks the event. The emulated CPU is thread 0 of its core.
 */
#include "tools/vpmu/pmu/internal.h"

#define COUNTERS 18

#define CCCR_ENABLE     BIT(12)
#define CCCR_ESCR_SHIFT 13
#define CCCR_ANY_THREAD (BIT(16) | BIT(17))
#define CCCR_INTERRUPT  BIT(26)
#define CCCR_OVERFLOW   BIT(31)
#define CCCR_BITS       UINT64_C(0xcffff800)

#define ESCR_USER        BIT(2)
#define ESCR_KERNEL      BIT(3)
#define ESCR_MASK_SHIFT  9
#define ESCR_EVENT_SHIFT 25
#define ESCR_BITS        UINT64_C(0x7fffffff)

#define RDPMC_FAST (1U << 31)

/* Each unit has two ESCRs, at `escr` and the next number, for two sets of counters. */
static const struct route {
	uint32_t escr, counters[2];
	unsigned escr_select, code, mask;
	enum event event;
} routes[] = {
	/* global_power_events: running */
	{0x3a2, {0x00003, 0x0000c}, 6, 0x13, 0x1, EVENT_CYCLES},
	/* instr_retired: not bogus and not tagged */
	{0x3b8, {0x13000, 0x2c000}, 4, 0x02, 0x1, EVENT_INSTRUCTIONS},
	/* branch_retired: predicted, both not taken and taken; then taken alone */
	{0x3cc, {0x13000, 0x2c000}, 5, 0x06, 0x5, EVENT_BRANCHES},
	{0x3cc, {0x13000, 0x2c000}, 5, 0x06, 0x4, EVENT_TAKEN_BRANCHES},
	/* retired_branch_type: all four types */
	{0x3c2, {0x00030, 0x000c0}, 2, 0x04, 0x1e, EVENT_BRANCHES},
};

static bool follow_route(struct pmu *pmu, unsigned index, const struct route *route)
{
	struct counter *counter = &pmu->counters[index];
	unsigned side = (route->counters[1] >> index) & 1;
	uint64_t escr = pmu->escrs[route->escr + side - MSR_P4_ESCR];

	if (!(route->counters[side] & BIT(index)) ||
	    ((counter->select >> CCCR_ESCR_SHIFT) & 7) != route->escr_select ||
	    escr >> ESCR_EVENT_SHIFT != route->code ||
	    ((escr >> ESCR_MASK_SHIFT) & route->mask) != route->mask)
		return false;
	counter->event = route->event;
	counter->rings[RING_KERNEL] = escr & ESCR_KERNEL;
	counter->rings[RING_USER] = escr & ESCR_USER;
	counter->interrupts = counter->select & CCCR_INTERRUPT;
	return true;
}

static uint64_t configure(struct pmu *pmu)
{
	uint64_t enabled = 0;

	for (unsigned i = 0; i < COUNTERS; i++) {
		uint64_t cccr = pmu->counters[i].select;

		/* A thread field of 0 counts only while both threads are halted. */
		if (!(cccr & CCCR_ENABLE) || !(cccr & CCCR_ANY_THREAD))
			continue;
		for (size_t r = 0; r < COUNT_OF(routes) && !(enabled & BIT(i)); r++)
			if (follow_route(pmu, i, &routes[r]))
				enabled |= BIT(i);
	}
	return enabled;
}

/* The overflow flag lives in the status word, where the shared code sets it. */
static enum outcome access_cccr(struct pmu *pmu, struct msr_access *access, unsigned index)
{
	uint64_t cccr =
		pmu->counters[index].select | (pmu->status & BIT(index) ? CCCR_OVERFLOW : 0);
	enum outcome outcome = access_strict(access, &cccr, CCCR_BITS);

	pmu->counters[index].select = cccr & ~CCCR_OVERFLOW;
	pmu->status = (pmu->status & ~BIT(index)) | (cccr & CCCR_OVERFLOW ? BIT(index) : 0);
	return outcome;
}

/* The numbers have gaps, and two ESCRs of the first models are gone from model 3 on. */
static bool is_escr(uint32_t msr)
{
	return (msr >= 0x3a0 && msr <= 0x3b9) || (msr >= 0x3bc && msr <= 0x3be) ||
	       (msr >= 0x3c0 && msr <= 0x3c5) || (msr >= 0x3c8 && msr <= 0x3cd) || msr == 0x3e0 ||
	       msr == 0x3e1;
}

static enum outcome access_register(struct pmu *pmu, struct msr_access *access)
{
	unsigned i;

	if (in_bank(access, MSR_P4_COUNTER, 1, pmu->core->general, &i))
		return access_lenient(access, &pmu->counters[i].value, pmu->value_mask);
	if (in_bank(access, MSR_P4_CCCR, 1, pmu->core->general, &i))
		return access_cccr(pmu, access, i);
	if (is_escr(access->msr))
		return access_strict(access, &pmu->escrs[access->msr - MSR_P4_ESCR], ESCR_BITS);
	return ACCESS_UNCLAIMED;
}

static bool rdpmc(const struct pmu *pmu, uint32_t index, uint64_t *value)
{
	uint32_t number = index & ~RDPMC_FAST;

	if (number >= COUNTERS)
		return false;
	*value = pmu->counters[number].value & (index & RDPMC_FAST ? UINT32_MAX : UINT64_MAX);
	return true;
}

const struct family_operations netburst_operations = {access_register, configure, rdpmc};
