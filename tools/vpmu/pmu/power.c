/* Speeds are in hundredths of the base clock on every model, and the TSC runs at the base clock. */
#include <string.h>

#include "tools/vpmu/pmu/internal.h"

#define SLOWEST            40
#define AT_BOOT            80
#define LOW_TDP_BASE       90
#define BASE               100
#define FASTEST            150
#define FASTEST_EFFICIENT  120
#define MICROCODE_REVISION UINT64_C(0x2a)
#define CYCLES_PER_SMI     10000000
#define SPEEDSTEP_ENABLED  BIT(16)
#define TURBO_DISENGAGED   BIT(32)
#define BOOST_DISABLED     BIT(25)
#define POWER_LIMIT_LOGGED BIT(11)

enum autonomy {
	AUTONOMY_ABSENT,
	AUTONOMY_OFF,
	AUTONOMY_ON /* the firmware has enabled HWP or CPPC */
};

/* A model, and how its firmware left it. Between them they need every way of setting the speed. */
static const struct board {
	const char *model;
	enum autonomy autonomy;
	bool has_legacy_control;
	unsigned power_limit; /* the speed that it can keep up */
	bool has_low_tdp;     /* the firmware has chosen level 1 of a configurable TDP */
} boards[] = {
	{"haswell", AUTONOMY_ABSENT, true, FASTEST, true},
	{"skylake", AUTONOMY_OFF, true, FASTEST, false},
	{"alderlake", AUTONOMY_ON, true, FASTEST, false},
	{"lunarlake", AUTONOMY_OFF, false, 130, false},
	{"k10", AUTONOMY_ABSENT, true, FASTEST, false},
	{"zen2", AUTONOMY_ABSENT, true, FASTEST, false},
	{"zen4", AUTONOMY_OFF, true, FASTEST, false},
	{"zen5", AUTONOMY_ON, true, FASTEST, false},
};

static bool is_amd(const struct pmu *pmu)
{
	return pmu->model->family == FAMILY_AMD;
}

static uint64_t fastest(const struct pmu *pmu)
{
	return pmu->core == &pmu->model->cores[1] ? FASTEST_EFFICIENT : FASTEST;
}

static uint64_t requested_speed(const struct pmu *pmu)
{
	const struct power *power = &pmu->power;

	if (power->is_autonomous) /* the upper limit */
		return (uint8_t)(power->request >> (is_amd(pmu) ? 0 : 8));
	if (is_amd(pmu))
		return power->legacy_request ? AT_BOOT : FASTEST;
	if (power->board->has_low_tdp && (uint8_t)(power->legacy_request >> 8) >= LOW_TDP_BASE)
		return FASTEST;
	return power->board->has_legacy_control ? (uint8_t)(power->legacy_request >> 8) : AT_BOOT;
}

static void settle_speed(struct pmu *pmu)
{
	struct power *power = &pmu->power;
	bool stays_at_base = power->hardware_configuration & BOOST_DISABLED ||
			     (!power->is_autonomous && power->legacy_request & TURBO_DISENGAGED);
	uint64_t base = power->board->has_low_tdp ? LOW_TDP_BASE : BASE;
	uint64_t wanted = min_u64(requested_speed(pmu), stays_at_base ? base : fastest(pmu));

	power->speed = max_u64(min_u64(wanted, power->board->power_limit), SLOWEST);
	power->is_limited = wanted > power->speed;
}

void power_reset(struct pmu *pmu)
{
	struct power *power = &pmu->power;

	for (size_t i = 0; i < COUNT_OF(boards); i++)
		if (strcmp(boards[i].model, pmu->model->name) == 0)
			power->board = &boards[i];
	if (!power->board)
		return;
	power->is_autonomous = power->board->autonomy == AUTONOMY_ON;
	power->legacy_request = is_amd(pmu) ? 1 : AT_BOOT << 8;
	power->request = is_amd(pmu) ? SLOWEST << 8 | AT_BOOT : AT_BOOT << 8 | SLOWEST;
	power->thermal_status = BIT(1); /* it was hot some time before the boot */
	power->notifications = power->is_autonomous;
	pmu->misc_enable |= power->board->has_legacy_control ? SPEEDSTEP_ENABLED : 0;
	settle_speed(pmu);
}

void power_count(struct power *power, uint64_t cycles)
{
	power->reference_cycles += cycles;
	power->actual_centicycles += cycles * power->speed;
	if (power->is_limited)
		power->thermal_status |= POWER_LIMIT_LOGGED;
}

void power_cpuid(const struct pmu *pmu, uint32_t leaf, struct cpuid *answer)
{
	const struct board *board = pmu->power.board;

	if (board && leaf == 6) /* APERF and MPERF */
		answer->ecx |= 1U;
	if (board && leaf == 6 && !is_amd(pmu)) /* turbo, power limits; HWP and its parts */
		answer->eax |= 0x12U | (board->autonomy ? 0x580U : 0);
	if (board && leaf == 0x80000007 && is_amd(pmu)) /* P-states and boost */
		answer->edx |= 0x280U;
	if (board && leaf == 0x80000008 && is_amd(pmu) && board->autonomy) /* CPPC */
		answer->ebx |= 1U << 27;
}

/* No write can clear this bit. */
static enum outcome access_autonomy(struct power *power, struct msr_access *access)
{
	if (access->write)
		access->value |= power->is_autonomous;
	return power->board->autonomy ? access_strict(access, &power->is_autonomous, 1)
				      : ACCESS_FAULT;
}

static enum outcome access_tdp(const struct power *power, struct msr_access *access)
{
	static const uint64_t registers[] = {
		BASE,               /* MSR_CONFIG_TDP_NOMINAL */
		LOW_TDP_BASE << 16, /* MSR_CONFIG_TDP_LEVEL1 */
		0,                  /* MSR_CONFIG_TDP_LEVEL2 */
		1,                  /* MSR_CONFIG_TDP_CONTROL */
		LOW_TDP_BASE - 1,   /* MSR_TURBO_ACTIVATION_RATIO */
	};

	return power->board->has_low_tdp ? access_read_only(access, registers[access->msr - 0x648])
					 : ACCESS_FAULT;
}

static enum outcome access_intel(struct pmu *pmu, struct msr_access *access)
{
	struct power *power = &pmu->power;
	uint64_t revision = MICROCODE_REVISION << 32;

	switch (access->msr) {
	case 0x34: /* MSR_SMI_COUNT */
		return access_read_only(access, power->reference_cycles / CYCLES_PER_SMI);
	case 0x8b: /* IA32_BIOS_SIGN_ID */
		return access_lenient(access, &revision, 0);
	case 0xce: /* MSR_PLATFORM_INFO */
		return access_read_only(access, (uint64_t)SLOWEST << 40 |
							(uint64_t)power->board->has_low_tdp << 33 |
							BASE << 8);
	case 0x199: /* IA32_PERF_CTL */
		return access_strict(access, &power->legacy_request, TURBO_DISENGAGED | 0xffff);
	case 0x19c: /* IA32_THERM_STATUS, whose log bits are cleared by zeros */
		return access_lenient(access, &power->thermal_status, power->thermal_status);
	case 0x1ad: /* MSR_TURBO_RATIO_LIMIT */
		return access_read_only(access, FASTEST);
	case 0x648 ... 0x64c:
		return access_tdp(power, access);
	case 0x650: /* MSR_SECONDARY_TURBO_RATIO_LIMIT */
		return pmu->core->type ? access_read_only(access, FASTEST_EFFICIENT) : ACCESS_FAULT;
	case 0x770: /* IA32_PM_ENABLE */
		return access_autonomy(power, access);
	case 0x771: /* IA32_HWP_CAPABILITIES */
		return power->is_autonomous
			       ? access_read_only(access, SLOWEST << 24 | BASE << 8 | fastest(pmu))
			       : ACCESS_FAULT;
	case 0x773: /* IA32_HWP_INTERRUPT, which Linux clears before it enables HWP */
		return power->board->autonomy ? access_strict(access, &power->notifications, 3)
					      : ACCESS_FAULT;
	case 0x774: /* IA32_HWP_REQUEST */
		return power->is_autonomous ? access_strict(access, &power->request, BIT(43) - 1)
					    : ACCESS_FAULT;
	default:
		return ACCESS_UNCLAIMED;
	}
}

static enum outcome access_amd(struct pmu *pmu, struct msr_access *access)
{
	struct power *power = &pmu->power;

	switch (access->msr) {
	case 0x8b: /* the patch level */
		return access_read_only(access, MICROCODE_REVISION);
	case 0xc0010015: /* HWCR */
		return access_lenient(access, &power->hardware_configuration, UINT64_MAX);
	case 0xc0010061: /* P-states 0 to 1 are allowed */
		return access_read_only(access, 1 << 4);
	case 0xc0010062: /* the requested P-state */
		return access_strict(access, &power->legacy_request, 7);
	case 0xc00102b0: /* CPPC's levels */
		return access_read_only(access, (uint64_t)FASTEST << 24 | BASE << 16 | SLOWEST);
	case 0xc00102b1:
		return access_autonomy(power, access);
	case 0xc00102b3: /* CPPC's request */
		return access_strict(access, &power->request, UINT32_MAX);
	default:
		return ACCESS_UNCLAIMED;
	}
}

enum outcome power_access(struct pmu *pmu, struct msr_access *access)
{
	const struct power *power = &pmu->power;
	enum outcome outcome;

	if (!power->board)
		return ACCESS_UNCLAIMED;
	if (access->msr == 0xe7) /* MPERF */
		outcome = access_read_only(access, power->reference_cycles);
	else if (access->msr == 0xe8) /* APERF */
		outcome = access_read_only(access, power->actual_centicycles / BASE);
	else
		outcome = is_amd(pmu) ? access_amd(pmu, access) : access_intel(pmu, access);
	if (outcome == ACCESS_DONE && access->write)
		settle_speed(pmu);
	return outcome;
}
