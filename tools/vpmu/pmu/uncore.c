/*
 * Nehalem's uncore, one for all CPUs. Its clock ticks with each instruction of any CPU. There are
 * no caches or links behind it, so its programmable counters stand still, and it never interrupts.
 */
#include "tools/vpmu/pmu/internal.h"

#define COUNTERS           UINT64_C(0xff)
#define VALUE_BITS         (BIT(48) - 1)
#define GLOBAL_FIXED       BIT(32)
#define GLOBAL_BITS        (COUNTERS | GLOBAL_FIXED | UINT64_C(0xf) << 48 | BIT(63))
#define STATUS_BITS        (COUNTERS | GLOBAL_FIXED | BIT(61) | BIT(63))
#define FIXED_ENABLE       BIT(0)
#define FIXED_INTERRUPT    BIT(2)
#define UNCORE_SELECT_BITS (UINT32_MAX & ~(SELECT_USER | SELECT_PIN | SELECT_ANY_THREAD))

enum outcome uncore_access(struct uncore *uncore, struct msr_access *access)
{
	uint64_t status = 0;
	unsigned i;

	if (in_bank(access, MSR_UNCORE_PMC, 1, COUNTERS, &i))
		return access_strict(access, &uncore->counters[i], VALUE_BITS);
	if (in_bank(access, MSR_UNCORE_PERFEVTSEL, 1, COUNTERS, &i))
		return access_strict(access, &uncore->selects[i], UNCORE_SELECT_BITS);
	switch (access->msr) {
	case MSR_UNCORE_GLOBAL_CTRL:
		return access_strict(access, &uncore->control, GLOBAL_BITS);
	case MSR_UNCORE_GLOBAL_STATUS:
		return access_read_only(access, status);
	case MSR_UNCORE_STATUS_RESET:
		return access_strict(access, &status, STATUS_BITS);
	case MSR_UNCORE_FIXED_CTR:
		return access_strict(access, &uncore->clock, VALUE_BITS);
	case MSR_UNCORE_FIXED_CTRL:
		return access_strict(access, &uncore->fixed_control,
				     FIXED_ENABLE | FIXED_INTERRUPT);
	case MSR_UNCORE_OPCODE_MATCH:
		return access_lenient(access, &uncore->opcode_match, UINT64_MAX);
	default:
		return ACCESS_UNCLAIMED;
	}
}

void uncore_count(struct uncore *uncore, uint64_t cycles)
{
	if ((uncore->control & GLOBAL_FIXED) && (uncore->fixed_control & FIXED_ENABLE))
		uncore->clock = (uncore->clock + cycles) & VALUE_BITS;
}
