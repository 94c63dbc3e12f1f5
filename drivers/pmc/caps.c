/* Works out from CPUID which counters and which LBR a core has. */
#include "drivers/pmc/caps.h"

#include "drivers/pmc/registers.h"

#define LEAF_FEATURES     0x01
#define LEAF_POWER        0x06
#define LEAF_STRUCTURED   0x07
#define LEAF_PMU          0x0a
#define LEAF_CORE_ID      0x1a
#define LEAF_LBR          0x1c
#define LEAF_PMU_EXTENDED 0x23
#define LEAF_AMD          0x80000000
#define LEAF_AMD_FEATURES 0x80000001
#define LEAF_AMD_SIZES    0x80000008
#define LEAF_AMD_PMU      0x80000022

#define FEATURES_PDCM               BIT(15)
#define FEATURES_HYPERVISOR         BIT(31)
#define POWER_APERF                 BIT(0)
#define STRUCTURED_RTM_ALWAYS_ABORT BIT(11)
#define STRUCTURED_TSX_FORCE_ABORT  BIT(13)
#define STRUCTURED_HYBRID           BIT(15)
#define STRUCTURED_ARCH_LBR         BIT(19)
#define STRUCTURED_PMU_EXTENDED     BIT(8)
#define PMU_NO_ANY_THREAD           BIT(15)
#define AMD_PERF_CTR_EXT_CORE       BIT(23)
#define AMD_BRS                     BIT(31)
#define AMD_PERFMON_V2              BIT(0)
#define AMD_LBR_EXT_V2              BIT(1)
#define AMD_LBR_FREEZE              BIT(2)

#define MAX_GENERAL 24
#define MAX_FIXED   16
#define COMMON_SELECT_BITS \
	(SELECT_EVENT | SELECT_UMASK | SELECT_EDGE | SELECT_INV | SELECT_CMASK(0xff))

static uint32_t field(uint32_t value, unsigned high, unsigned low)
{
	return (uint32_t)(value % BIT(high + 1) >> low);
}

/* Intel answers a leaf past the highest with the highest leaf's data. */
static struct cpuid read_leaf(cpuid_source *source, uint32_t leaf, uint32_t subleaf)
{
	return leaf <= source(leaf & LEAF_AMD, 0).eax ? source(leaf, subleaf) : (struct cpuid){0};
}

static uint64_t counter_mask(uint64_t general, uint64_t fixed)
{
	return general % BIT(MAX_GENERAL) | fixed % BIT(MAX_FIXED) << FIRST_FIXED;
}

static uint64_t lowest_bits(uint32_t count)
{
	return BIT(min_u64(count, 32)) - 1;
}

static void decode_identity(struct pmu_caps *caps, cpuid_source *source)
{
	struct cpuid vendor = source(0, 0), features = read_leaf(source, LEAF_FEATURES, 0);
	uint32_t name[] = {vendor.ebx, vendor.edx, vendor.ecx};
	uint32_t family = field(features.eax, 11, 8), apic_id = field(features.ebx, 31, 24);
	uint32_t ids_in_package = field(features.ebx, 23, 16);

	__builtin_memcpy(caps->vendor, name, sizeof(name));
	caps->family = family + (family == 0xf ? field(features.eax, 27, 20) : 0);
	caps->model =
		field(features.eax, 7, 4) | (family >= 6 ? field(features.eax, 19, 16) << 4 : 0);
	caps->stepping = field(features.eax, 3, 0);
	caps->hypervisor = features.ecx & FEATURES_HYPERVISOR;
	caps->has_capabilities = features.ecx & FEATURES_PDCM;
	caps->has_aperf = read_leaf(source, LEAF_POWER, 0).ecx & POWER_APERF;
	caps->package = ids_in_package ? apic_id / ids_in_package : 0;
}

static void decode_netburst(struct pmu_caps *caps, cpuid_source *source)
{
	struct cpuid features = source(LEAF_FEATURES, 0);
	uint32_t cores = field(read_leaf(source, 4, 0).eax, 31, 26) + 1;

	caps->kind = PMU_NETBURST;
	caps->counters = lowest_bits(18);
	caps->general_width = 40;
	caps->full_width_writes = true;
	caps->has_capabilities = false;
	caps->second_thread = field(features.ebx, 23, 16) > cores && field(features.ebx, 24, 24);
	caps->registers = (struct pmu_registers){
		.select = P4_CCCR0, .count = P4_COUNTER0, .stride = 1, .enable = CCCR_ENABLE};
	caps->lbr = (struct lbr_caps){.kind = LBR_KIND_NETBURST, .depth = 16};
}

static void decode_intel_counters(struct pmu_caps *caps, struct cpuid pmu)
{
	uint32_t general = field(pmu.eax, 15, 8), fixed = field(pmu.edx, 4, 0);

	caps->general_width = (uint8_t)field(pmu.eax, 23, 16);
	caps->fixed_width = (uint8_t)field(pmu.edx, 12, 5);
	caps->missing_events = pmu.ebx | ~(uint32_t)lowest_bits(field(pmu.eax, 31, 24));
	if (caps->version == 2 && !fixed && !caps->hypervisor) { /* early Core 2 forgets them */
		fixed = 3;
		caps->fixed_width = caps->general_width;
	}
	/* Alder Lake's P-cores report only what they have in common with its E-cores. */
	if (caps->core == CORE_GOLDEN_COVE && caps->core_id && general == 6 && !caps->hypervisor) {
		general += 2;
		fixed += 1;
	}
	caps->counters =
		counter_mask(lowest_bits(general), (caps->version >= 2 ? lowest_bits(fixed) : 0) |
							   (caps->version >= 5 ? pmu.ecx : 0));
	caps->select_bits = COMMON_SELECT_BITS;
	if (caps->version >= 3 && !(pmu.edx & PMU_NO_ANY_THREAD))
		caps->select_bits |= SELECT_ANY_THREAD;
}

static void decode_extended_leaf(struct pmu_caps *caps, cpuid_source *source)
{
	struct cpuid leaves = read_leaf(source, LEAF_PMU_EXTENDED, 0);

	caps->select_bits |=
		(leaves.ebx & BIT(0) ? SELECT_UMASK2 : 0) | (leaves.ebx & BIT(1) ? SELECT_EQ : 0);
	if (leaves.eax & BIT(1)) {
		struct cpuid counters = source(LEAF_PMU_EXTENDED, 1);

		caps->counters = counter_mask(counters.eax, counters.ebx);
	}
	if (leaves.eax & BIT(3))
		caps->missing_events = ~source(LEAF_PMU_EXTENDED, 3).eax;
}

static struct pmu_registers intel_registers(uint8_t version)
{
	struct pmu_registers registers = {
		.select = version >= 6 ? IA32_PMC_V6_GP0_CFG_A : IA32_PERFEVTSEL0,
		.count = version >= 6 ? IA32_PMC_V6_GP0_CTR : IA32_PMC0,
		.fixed_count = version >= 6 ? IA32_PMC_V6_FX0_CTR : IA32_FIXED_CTR0,
		.stride = version >= 6 ? 4 : 1,
		.enable = SELECT_EN,
	};

	if (version >= 2) {
		registers.control = IA32_PERF_GLOBAL_CTRL;
		registers.status = IA32_PERF_GLOBAL_STATUS;
		registers.clear = IA32_PERF_GLOBAL_OVF_CTRL;
	}
	return registers;
}

static struct lbr_caps architectural_lbr(struct cpuid leaf)
{
	uint32_t depths = field(leaf.eax, 3, 0); /* 8, 16, 24 and 32: as many as a sample holds */

	if (!depths)
		return (struct lbr_caps){.kind = LBR_KIND_NONE};
	return (struct lbr_caps){
		.kind = LBR_KIND_ARCHITECTURAL,
		.depth = (uint8_t)(8 * (32 - __builtin_clz(depths))),
		.freezes = true,
		.filters_rings = leaf.ebx & BIT(0),
		.filters_types = leaf.ebx & BIT(1),
		.tells_mispredicts = leaf.ecx & BIT(0),
		.tells_cycles = leaf.ecx & BIT(1),
	};
}

static struct lbr_caps legacy_lbr(const struct pmu_caps *caps)
{
	bool early_bonnell = caps->model == 0x1c && caps->stepping < 10; /* its PMIs can be lost */
	uint8_t depth = early_bonnell ? 0 : core_traits(caps->core)->legacy_lbr_depth;

	return (struct lbr_caps){
		.kind = depth ? LBR_KIND_LEGACY : LBR_KIND_NONE,
		.depth = depth,
		.freezes = caps->version >= 2,
		.filters_rings = !caps_quirk(caps, QUIRK_UNFILTERED),
		.filters_types = !caps_quirk(caps, QUIRK_UNFILTERED),
	};
}

static void decode_intel(struct pmu_caps *caps, cpuid_source *source)
{
	struct cpuid pmu = read_leaf(source, LEAF_PMU, 0),
		     structured = read_leaf(source, LEAF_STRUCTURED, 0);

	if (structured.edx & STRUCTURED_HYBRID)
		caps->core_id = read_leaf(source, LEAF_CORE_ID, 0).eax;
	caps_find_intel_core(caps);
	caps->version = (uint8_t)field(pmu.eax, 7, 0);
	if (!caps->version && caps->core == CORE_NETBURST)
		decode_netburst(caps, source);
	if (!caps->version || field(pmu.eax, 23, 16) < 32 || field(pmu.eax, 23, 16) > 63)
		return;
	caps->kind = PMU_INTEL;
	decode_intel_counters(caps, pmu);
	if (structured.eax >= 1 && source(LEAF_STRUCTURED, 1).eax & STRUCTURED_PMU_EXTENDED)
		decode_extended_leaf(caps, source);
	if (caps->fixed_width < 32 || caps->fixed_width > 63)
		caps->counters &= GENERAL_COUNTERS;
	if (structured.edx & STRUCTURED_TSX_FORCE_ABORT &&
	    !(structured.edx & STRUCTURED_RTM_ALWAYS_ABORT))
		caps->unsafe = BIT(3); /* the microcode uses it during transactions */
	caps->registers = intel_registers(caps->version);
	caps->full_width_writes = caps->version >= 6;
	caps->lbr = structured.edx & STRUCTURED_ARCH_LBR
			    ? architectural_lbr(read_leaf(source, LEAF_LBR, 0))
			    : legacy_lbr(caps);
}

void caps_apply_capabilities(struct pmu_caps *caps, const uint64_t *capabilities)
{
	uint8_t format = capabilities ? *capabilities & CAPABILITY_LBR_FORMAT : 0;

	if (capabilities && *capabilities & CAPABILITY_FW_WRITE && !caps->full_width_writes) {
		caps->full_width_writes = true;
		caps->registers.count = IA32_A_PMC0;
	}
	if (caps->lbr.kind != LBR_KIND_LEGACY)
		return;
	/* Knights Landing reports format 1 but uses 3. KVM reports 0 if it offers no LBR. */
	caps->lbr.format = caps->core == CORE_KNIGHTS && format == 1 ? 3 : format;
	if (!capabilities || format > 7 || (caps->hypervisor && !format))
		caps->lbr = (struct lbr_caps){.kind = LBR_KIND_NONE};
}

static struct lbr_caps amd_lbr(cpuid_source *source)
{
	struct cpuid pmu = read_leaf(source, LEAF_AMD_PMU, 0);

	if (pmu.eax & AMD_PERFMON_V2 && pmu.eax & AMD_LBR_EXT_V2)
		return (struct lbr_caps){
			.kind = LBR_KIND_AMD_V2,
			.depth = (uint8_t)min_u64(field(pmu.ebx, 9, 4), 32),
			.freezes = pmu.eax & AMD_LBR_FREEZE,
			.filters_rings = true,
			.filters_types = true,
		};
	if (read_leaf(source, LEAF_AMD_SIZES, 0).ebx & AMD_BRS)
		return (struct lbr_caps){.kind = LBR_KIND_AMD_SAMPLING, .depth = 16};
	return (struct lbr_caps){.kind = LBR_KIND_AMD_PAIR, .depth = 1};
}

static void decode_amd(struct pmu_caps *caps, cpuid_source *source)
{
	struct cpuid pmu = read_leaf(source, LEAF_AMD_PMU, 0);
	bool extended = read_leaf(source, LEAF_AMD_FEATURES, 0).ecx & AMD_PERF_CTR_EXT_CORE;

	caps->core = caps_amd_core(caps->family, caps->model);
	caps->kind = extended ? PMU_AMD_EXTENDED : PMU_AMD_LEGACY;
	caps->counters = lowest_bits(extended ? 6 : 4);
	caps->general_width = 48;
	caps->full_width_writes = true;
	caps->has_capabilities = false;
	caps->select_bits = COMMON_SELECT_BITS | (caps->core == CORE_K8 ? 0 : SELECT_AMD_EVENT);
	caps->registers = (struct pmu_registers){
		.select = extended ? AMD_PERF_CTL0 : AMD_LEGACY_PERF_CTL0,
		.count = extended ? AMD_PERF_CTR0 : AMD_LEGACY_PERF_CTR0,
		.stride = extended ? 2 : 1,
		.enable = SELECT_EN,
	};
	caps->lbr = amd_lbr(source);
	if (extended && pmu.eax & AMD_PERFMON_V2) {
		caps->kind = PMU_AMD_V2;
		caps->counters = lowest_bits(field(pmu.ebx, 3, 0));
		caps->registers.control = AMD_PERF_GLOBAL_CTL;
		caps->registers.status = AMD_PERF_GLOBAL_STATUS;
		caps->registers.clear = AMD_PERF_GLOBAL_CLEAR;
	}
}

static bool made_by(const struct pmu_caps *caps, const char vendor[13])
{
	return !__builtin_memcmp(caps->vendor, vendor, sizeof(caps->vendor));
}

struct pmu_caps caps_decode(cpuid_source *source)
{
	struct pmu_caps caps = {.kind = PMU_NONE};

	decode_identity(&caps, source);
	if (made_by(&caps, "GenuineIntel"))
		decode_intel(&caps, source);
	else if (made_by(&caps, "AuthenticAMD") || made_by(&caps, "HygonGenuine"))
		decode_amd(&caps, source);
	return caps;
}

uint32_t caps_select_msr(const struct pmu_caps *caps, uint64_t counter)
{
	return caps->registers.select + caps->registers.stride * (uint32_t)counter;
}

uint32_t caps_count_msr(const struct pmu_caps *caps, uint64_t counter)
{
	const struct pmu_registers *registers = &caps->registers;

	return (counter < FIRST_FIXED ? registers->count : registers->fixed_count) +
	       registers->stride * (uint32_t)(counter % FIRST_FIXED);
}

uint64_t caps_count_mask(const struct pmu_caps *caps, uint64_t counter)
{
	return BIT(counter < FIRST_FIXED ? caps->general_width : caps->fixed_width) - 1;
}
