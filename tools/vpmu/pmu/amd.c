/* AMD's core counters: legacy, PerfCtrExtCore and PerfMonV2. Reserved bits never fault. */
#include "tools/vpmu/pmu/internal.h"

#define SELECT_EVENT_HIGH (UINT64_C(0xf) << 32)
#define SELECT_GUEST_ONLY BIT(40)
#define SELECT_HOST_ONLY  BIT(41)
#define SELECT_SIDES      (SELECT_GUEST_ONLY | SELECT_HOST_ONLY)
#define SELECT_BITS       ((UINT32_MAX & ~(SELECT_PIN | SELECT_ANY_THREAD)) | SELECT_EVENT_HIGH)

#define LEGACY_COUNTERS 0xf

static enum event selected_event(const struct pmu *pmu, uint64_t select)
{
	uint64_t other_side_only = pmu->in_guest ? SELECT_HOST_ONLY : SELECT_GUEST_ONLY;

	if ((select & SELECT_SIDES) == other_side_only)
		return EVENT_NONE;
	return event_of_select(pmu, select & ~SELECT_SIDES);
}

static uint64_t configure(struct pmu *pmu)
{
	FOR_EACH_BIT(i, pmu->core->general)
		counter_configure(&pmu->counters[i], selected_event(pmu, pmu->counters[i].select));
	return pmu->global_control | (has_trait(pmu, TRAIT_IBS) ? ibs_configure(pmu) : 0);
}

static enum outcome access_global(struct pmu *pmu, struct msr_access *access)
{
	uint64_t writable = pmu->core->general, bits = 0;

	if (has_trait(pmu, TRAIT_AMD_STACK_FREEZE))
		writable |= STATUS_LBRS_FROZEN | STATUS_COUNTERS_FROZEN;
	switch (access->msr) {
	case MSR_AMD_GLOBAL_CTL:
		return access_lenient(access, &pmu->global_control, pmu->core->general);
	case MSR_AMD_GLOBAL_STATUS:
		bits = pmu->status;
		return access_lenient(access, &bits, 0);
	case MSR_AMD_GLOBAL_STATUS_CLEAR:
		access_lenient(access, &bits, writable);
		pmu->status &= ~bits;
		return ACCESS_DONE;
	case MSR_AMD_GLOBAL_STATUS_SET:
		access_lenient(access, &bits, writable);
		pmu->status |= bits;
		return ACCESS_DONE;
	default:
		return ACCESS_UNCLAIMED;
	}
}

static enum outcome access_register(struct pmu *pmu, struct msr_access *access)
{
	uint32_t extended = has_trait(pmu, TRAIT_CORE_EXTENSION) ? pmu->core->general : 0;
	/* KVM needs GuestOnly and HostOnly for itself, and drops them. */
	uint64_t select_bits = SELECT_BITS | (has_trait(pmu, TRAIT_KVM) ? 0 : SELECT_SIDES);
	unsigned i;

	if (in_bank(access, MSR_AMD_LEGACY_SELECT, 1, LEGACY_COUNTERS, &i) ||
	    in_bank(access, MSR_AMD_SELECT, 2, extended, &i))
		return access_lenient(access, &pmu->counters[i].select, select_bits);
	if (in_bank(access, MSR_AMD_LEGACY_COUNTER, 1, LEGACY_COUNTERS, &i) ||
	    in_bank(access, MSR_AMD_COUNTER, 2, extended, &i))
		return access_lenient(access, &pmu->counters[i].value, pmu->value_mask);
	if (has_trait(pmu, TRAIT_IBS) && access->msr >= MSR_AMD_IBS)
		return ibs_access(pmu, access);
	return pmu->model->version >= 2 ? access_global(pmu, access) : ACCESS_UNCLAIMED;
}

static bool rdpmc(const struct pmu *pmu, uint32_t index, uint64_t *value)
{
	if (index >= FIRST_FIXED || !(pmu->core->general & BIT(index)))
		return false;
	*value = pmu->counters[index].value;
	return true;
}

const struct family_operations amd_operations = {access_register, configure, rdpmc};
