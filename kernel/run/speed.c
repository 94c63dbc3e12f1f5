/*
 * Only a reset can turn HWP or CPPC off again, and while they are on the older registers do
 * nothing. So they are used where the firmware has turned them on, and otherwise only as a last
 * resort.
 */
#include "kernel/run/speed.h"

#define LEAF_POWER       0x06
#define POWER_TURBO      BIT(1) /* clear if the firmware has turned turbo off */
#define POWER_HWP        BIT(7)
#define POWER_HWP_NOTIFY BIT(8)
#define POWER_HWP_EPP    BIT(10)

#define MSR_PLATFORM_INFO               0x0ce
#define IA32_PERF_CTL                   0x199
#define IA32_MISC_ENABLE                0x1a0
#define MSR_TURBO_RATIO_LIMIT           0x1ad
#define MSR_CONFIG_TDP_NOMINAL          0x648 /* those of levels 1 and 2 follow it */
#define MSR_CONFIG_TDP_CONTROL          0x64b
#define MSR_TURBO_ACTIVATION_RATIO      0x64c
#define MSR_SECONDARY_TURBO_RATIO_LIMIT 0x650 /* of a hybrid's efficient cores */
#define IA32_PM_ENABLE                  0x770
#define IA32_HWP_CAPABILITIES           0x771
#define IA32_HWP_INTERRUPT              0x773
#define IA32_HWP_REQUEST                0x774
#define PLATFORM_TDP_LEVELS             (BIT(33) | BIT(34))
#define MISC_ENABLE_EIST                BIT(16)
#define PERF_CTL_RATIO                  UINT64_C(0xff00)
#define PERF_CTL_NO_TURBO               BIT(32)
#define HWP_PACKAGE_CONTROL             BIT(42)
#define CORE_TYPE_EFFICIENT             0x20

#define LEAF_AMD_POWER    0x80000007
#define LEAF_AMD_FEATURES 0x80000008
#define AMD_POWER_PSTATES BIT(7)
#define AMD_POWER_BOOST   BIT(9)
#define AMD_FEATURE_CPPC  BIT(27)

#define MSR_HWCR         0xc0010015
#define MSR_PSTATE_LIMIT 0xc0010061
#define MSR_PSTATE_CTL   0xc0010062
#define MSR_CPPC_CAP1    0xc00102b0
#define MSR_CPPC_ENABLE  0xc00102b1
#define MSR_CPPC_REQUEST 0xc00102b3
#define HWCR_NO_BOOST    BIT(25)
#define PSTATE_NUMBER    UINT64_C(0x7)

/* A request to HWP or CPPC has two limits, a desired level (0: none) and a preference (0: speed).
 */
#define REQUEST_LEVELS     UINT64_C(0x00ffffff)
#define REQUEST_PREFERENCE UINT64_C(0xff000000)

static uint64_t byte_of(uint32_t msr, unsigned index)
{
	return rdmsr_or_zero(msr) >> 8 * index & 0xff;
}

/* Nothing here handles HWP's notifications, and the firmware may have wired them to an SMI. */
static const char *set_by_hwp(bool turbo, uint32_t features, struct msr_changes *changes)
{
	uint64_t level = byte_of(IA32_HWP_CAPABILITIES, turbo ? 0 : 1); /* highest, or guaranteed */
	uint64_t mask = REQUEST_LEVELS | HWP_PACKAGE_CONTROL |
			(features & POWER_HWP_EPP ? REQUEST_PREFERENCE : 0);

	if (features & POWER_HWP_NOTIFY)
		msr_change(changes, IA32_HWP_INTERRUPT, UINT64_MAX, 0);
	return level && msr_change(changes, IA32_HWP_REQUEST, mask, level << 8 | level) ? "HWP"
											: NULL;
}

/* Older cores encode a request differently, and many need a voltage that only ACPI's code knows. */
static bool takes_ratio(const struct pmu_caps *caps)
{
	return (caps->core >= CORE_SANDY_BRIDGE && caps->core < CORE_KNIGHTS) ||
	       (caps->core >= CORE_GOLDMONT && caps->core < CORE_K8);
}

/*
 * The highest ratio without turbo. Firmware that has chosen a configurable TDP level puts the
 * activation ratio just below that level's, and the CPU takes any higher request for full turbo.
 */
static uint64_t base_ratio(void)
{
	if (rdmsr_or_zero(MSR_PLATFORM_INFO) & PLATFORM_TDP_LEVELS) {
		uint32_t level = byte_of(MSR_CONFIG_TDP_CONTROL, 0) & 3;
		uint64_t activation = byte_of(MSR_TURBO_ACTIVATION_RATIO, 0);

		if (activation + 1 == byte_of(MSR_CONFIG_TDP_NOMINAL + level, level ? 2 : 0))
			return activation;
	}
	return byte_of(MSR_PLATFORM_INFO, 1);
}

/* Where turbo is off, a write that sets the bit for avoiding it may fault. */
static const char *set_by_eist(bool turbo, uint32_t features, const struct pmu_caps *caps,
			       struct msr_changes *changes)
{
	uint32_t limits = caps->core_id >> 24 == CORE_TYPE_EFFICIENT
				  ? MSR_SECONDARY_TURBO_RATIO_LIMIT
				  : MSR_TURBO_RATIO_LIMIT;
	uint64_t base = base_ratio();
	uint64_t ratio = turbo ? max_u64(byte_of(limits, 0), base) : base;

	return base && msr_change(changes, IA32_PERF_CTL, PERF_CTL_RATIO | PERF_CTL_NO_TURBO,
				  ratio << 8 | (!turbo && features & POWER_TURBO ? PERF_CTL_NO_TURBO
										 : 0))
		       ? "EIST"
		       : NULL;
}

static const char *set_intel(bool wants_max, const struct pmu_caps *caps, cpuid_source *source,
			     struct msr_changes *changes)
{
	uint32_t features = source(LEAF_POWER, 0).eax;
	bool turbo = wants_max && features & POWER_TURBO;

	if (features & POWER_HWP && rdmsr_or_zero(IA32_PM_ENABLE) & 1)
		return set_by_hwp(turbo, features, changes);
	if (takes_ratio(caps) && rdmsr_or_zero(IA32_MISC_ENABLE) & MISC_ENABLE_EIST)
		return set_by_eist(turbo, features, caps, changes);
	if (features & POWER_HWP && wrmsr_checked(IA32_PM_ENABLE, 1))
		return set_by_hwp(turbo, features, changes);
	return NULL;
}

/* The lower limit stays at the nominal level, which is all that the CPU can keep up on every core.
 */
static const char *set_by_cppc(bool boost, struct msr_changes *changes)
{
	uint64_t nominal = byte_of(MSR_CPPC_CAP1, 2);
	uint64_t highest = boost ? byte_of(MSR_CPPC_CAP1, 3) : nominal;

	return nominal && msr_change(changes, MSR_CPPC_REQUEST, REQUEST_LEVELS | REQUEST_PREFERENCE,
				     nominal << 8 | highest)
		       ? "CPPC"
		       : NULL;
}

/* In its fastest P-state a core boosts by itself. Boost that the firmware turned off stays off. */
static const char *set_amd(bool wants_max, cpuid_source *source, struct msr_changes *changes)
{
	uint32_t features = source(LEAF_AMD_POWER, 0).edx;

	if (!wants_max && features & AMD_POWER_BOOST)
		msr_change(changes, MSR_HWCR, HWCR_NO_BOOST, HWCR_NO_BOOST);
	if (source(LEAF_AMD_FEATURES, 0).ebx & AMD_FEATURE_CPPC &&
	    rdmsr_or_zero(MSR_CPPC_ENABLE) & 1)
		return set_by_cppc(wants_max && features & AMD_POWER_BOOST &&
					   !(rdmsr_or_zero(MSR_HWCR) & HWCR_NO_BOOST),
				   changes);
	if (features & AMD_POWER_PSTATES &&
	    msr_change(changes, MSR_PSTATE_CTL, PSTATE_NUMBER, rdmsr_or_zero(MSR_PSTATE_LIMIT)))
		return "P-state";
	return NULL;
}

const char *speed_set(enum plan_clock clock, const struct pmu_caps *caps, cpuid_source *source,
		      struct msr_changes *changes)
{
	if (clock == PLAN_CLOCK_FIRMWARE || caps->hypervisor)
		return NULL;
	return caps_amd(caps) ? set_amd(clock == PLAN_CLOCK_MAX, source, changes)
			      : set_intel(clock == PLAN_CLOCK_MAX, caps, source, changes);
}
