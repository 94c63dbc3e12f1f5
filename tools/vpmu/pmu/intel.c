/* Intel's architectural counters, versions 2 to 6. */
#include "tools/vpmu/pmu/internal.h"

#define SELECT_EQUAL   BIT(36)
#define SELECT_UMASK_2 (UINT64_C(0xff) << 40)

#define FIXED_KERNEL     UINT64_C(1)
#define FIXED_USER       UINT64_C(2)
#define FIXED_ANY_THREAD UINT64_C(4)
#define FIXED_INTERRUPT  UINT64_C(8)
#define FIXED_FIELD_BITS 4

#define GLOBAL_METRICS BIT(48)
#define METRIC_ALL     0xff

#define STATUS_ENCLAVE           BIT(60)
#define STATUS_UNCORE            BIT(61)
#define STATUS_CONDITION_CHANGED BIT(63)

#define CAPABILITY_FULL_WIDTH BIT(13)
#define INUSE_PMI             BIT(63)
#define RDPMC_METRICS         (1U << 29)
#define RDPMC_FIXED           (1U << 30)
#define V6_STRIDE             4

static uint64_t all_counters(const struct pmu *pmu)
{
	return pmu->core->general | (uint64_t)pmu->core->fixed << FIRST_FIXED;
}

/* A core with the slots counter has top-down metrics, and Linux assumes so without checking. */
static uint64_t metrics_bit(const struct pmu *pmu)
{
	return pmu->core->fixed & BIT(FIXED_SLOTS) ? GLOBAL_METRICS : 0;
}

/* A byte for each top-down share. Without any slots, it says that all retired. */
static uint64_t metrics(const struct pmu *pmu)
{
	uint64_t slots = 0, value = 0, left = METRIC_ALL;

	for (size_t share = 0; share < TOP_DOWN_SHARES; share++)
		slots += pmu->top_down[share];
	for (size_t share = 1; slots && share < TOP_DOWN_SHARES; share++) {
		uint64_t part = pmu->top_down[share] * METRIC_ALL / slots;

		value |= part << 8 * share;
		left -= part;
	}
	return value | left;
}

static enum outcome access_metrics(struct pmu *pmu, struct msr_access *access)
{
	for (size_t share = 0; access->write && share < TOP_DOWN_SHARES; share++)
		pmu->top_down[share] = 0;
	return access_lenient(access, &(uint64_t){metrics(pmu)}, 0);
}

static void configure_fixed(struct counter *counter, uint64_t index, uint64_t control)
{
	static const enum event events[COUNTER_SLOTS - FIRST_FIXED] = {EVENT_INSTRUCTIONS,
								       EVENT_CYCLES,
								       EVENT_CYCLES,
								       EVENT_SLOTS,
								       EVENT_BAD_SPECULATION_SLOTS,
								       EVENT_FRONT_END_SLOTS,
								       EVENT_RETIRING_SLOTS};

	counter->event = events[index];
	counter->rings[RING_KERNEL] = control & FIXED_KERNEL;
	counter->rings[RING_USER] = control & FIXED_USER;
	counter->interrupts = control & FIXED_INTERRUPT;
}

static uint64_t configure(struct pmu *pmu)
{
	FOR_EACH_BIT(i, pmu->core->general)
		counter_configure(&pmu->counters[i],
				  event_of_select(pmu, pmu->counters[i].select & ~SELECT_ADAPTIVE));
	FOR_EACH_BIT(i, pmu->core->fixed)
		configure_fixed(&pmu->counters[FIRST_FIXED + i], i,
				pmu->fixed_control >> (i * FIXED_FIELD_BITS));
	pebs_configure(pmu);
	return pmu->global_control & all_counters(pmu);
}

static uint64_t select_bits(const struct pmu *pmu)
{
	if (pmu->model->version < 3)
		return UINT32_MAX & ~SELECT_ANY_THREAD;
	return UINT32_MAX | (pmu->model->version >= 5 ? SELECT_ADAPTIVE : 0) |
	       (pmu->model->version >= 6 ? SELECT_EQUAL | SELECT_UMASK_2 : 0);
}

static uint64_t fixed_control_bits(const struct pmu *pmu)
{
	uint64_t field = FIXED_KERNEL | FIXED_USER | FIXED_INTERRUPT, bits = 0;

	if (pmu->model->version >= 3)
		field |= FIXED_ANY_THREAD;
	if (pmu->model->version >= 5)
		field |= FIXED_ADAPTIVE;
	FOR_EACH_BIT(i, pmu->core->fixed)
		bits |= field << (i * FIXED_FIELD_BITS);
	return bits;
}

static uint64_t status_bits(const struct pmu *pmu)
{
	uint64_t bits =
		all_counters(pmu) | metrics_bit(pmu) | STATUS_BUFFER | STATUS_CONDITION_CHANGED;

	if (pmu->model->version >= 3)
		bits |= STATUS_UNCORE;
	if (pmu->model->version >= 4)
		bits |= STATUS_LBRS_FROZEN | STATUS_COUNTERS_FROZEN | STATUS_ENCLAVE;
	return bits;
}

static uint64_t counters_in_use(const struct pmu *pmu)
{
	uint64_t used = 0;

	FOR_EACH_BIT(i, all_counters(pmu)) {
		const struct counter *counter = &pmu->counters[i];
		bool enabled = counter->rings[RING_KERNEL] || counter->rings[RING_USER];

		if (i < FIRST_FIXED ? (uint8_t)counter->select != 0 : enabled)
			used |= BIT(i);
		if (counter->interrupts)
			used |= INUSE_PMI;
	}
	return used;
}

/* The two registers that clear and set status bits. Both read as zero. */
static enum outcome change_status(struct pmu *pmu, struct msr_access *access)
{
	bool sets = access->msr == MSR_GLOBAL_STATUS_SET;
	uint64_t writable = status_bits(pmu) & ~(sets ? STATUS_CONDITION_CHANGED : 0), bits = 0;
	enum outcome outcome = access_strict(access, &bits, writable);

	pmu->status = sets ? pmu->status | bits : pmu->status & ~bits;
	return outcome;
}

static enum outcome access_control(struct pmu *pmu, struct msr_access *access)
{
	const struct model *model = pmu->model;
	uint64_t full_width = has_trait(pmu, TRAIT_FULL_WIDTH) ? CAPABILITY_FULL_WIDTH : 0;

	switch (access->msr) {
	case MSR_PERF_CAPABILITIES:
		return access_read_only(access,
					model->stack.format | full_width | pebs_capabilities(pmu));
	case MSR_FIXED_CTR_CTRL:
		return access_strict(access, &pmu->fixed_control, fixed_control_bits(pmu));
	case MSR_GLOBAL_CTRL:
		return access_strict(access, &pmu->global_control,
				     all_counters(pmu) | metrics_bit(pmu));
	case MSR_GLOBAL_STATUS:
		return access_read_only(access, pmu->status);
	case MSR_GLOBAL_STATUS_RESET:
		return change_status(pmu, access);
	default:
		break;
	}
	if (model->version >= 4 && access->msr == MSR_GLOBAL_STATUS_SET)
		return change_status(pmu, access);
	if (model->version >= 4 && access->msr == MSR_GLOBAL_INUSE)
		return access_read_only(access, counters_in_use(pmu));
	if (metrics_bit(pmu) && access->msr == MSR_PERF_METRICS)
		return access_metrics(pmu, access);
	if (has_trait(pmu, TRAIT_UNCORE))
		return uncore_access(&pmu->processor->uncore, access);
	return model->pebs_format ? pebs_access(pmu, access) : ACCESS_UNCLAIMED;
}

static enum outcome access_fixed(struct pmu *pmu, struct msr_access *access, unsigned index)
{
	struct counter *counter = &pmu->counters[FIRST_FIXED + index];

	if (has_trait(pmu, TRAIT_KVM))
		return access_lenient(access, &counter->value, pmu->value_mask);
	return access_counter(pmu, access, counter);
}

static enum outcome access_register(struct pmu *pmu, struct msr_access *access)
{
	uint32_t general = pmu->core->general, fixed = pmu->core->fixed;
	bool v6 = pmu->model->version >= 6;
	unsigned i;

	if (in_bank(access, MSR_PMC, 1, general, &i)) {
		access->value = (uint64_t)(int64_t)(int32_t)access->value;
		return access_lenient(access, &pmu->counters[i].value, pmu->value_mask);
	}
	if ((has_trait(pmu, TRAIT_FULL_WIDTH) &&
	     in_bank(access, MSR_FULL_WIDTH_PMC, 1, general, &i)) ||
	    (v6 && in_bank(access, MSR_V6_COUNTER, V6_STRIDE, general, &i)))
		return access_counter(pmu, access, &pmu->counters[i]);
	if (in_bank(access, MSR_PERFEVTSEL, 1, general, &i) ||
	    (v6 && in_bank(access, MSR_V6_SELECT, V6_STRIDE, general, &i)))
		return access_strict(access, &pmu->counters[i].select, select_bits(pmu));
	if (in_bank(access, MSR_FIXED_CTR, 1, fixed, &i) ||
	    (v6 && in_bank(access, MSR_V6_FIXED_COUNTER, V6_STRIDE, fixed, &i)))
		return access_fixed(pmu, access, i);
	return access_control(pmu, access);
}

static bool rdpmc(const struct pmu *pmu, uint32_t index, uint64_t *value)
{
	uint32_t number = index & ~RDPMC_FIXED;
	uint32_t slot = number + (index & RDPMC_FIXED ? FIRST_FIXED : 0);

	if (index == RDPMC_METRICS && metrics_bit(pmu)) {
		*value = metrics(pmu);
		return true;
	}
	if (number >= FIRST_FIXED || !(all_counters(pmu) & BIT(slot)))
		return false;
	*value = pmu->counters[slot].value;
	return true;
}

const struct family_operations intel_operations = {access_register, configure, rdpmc};
