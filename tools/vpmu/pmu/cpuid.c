/* CPUID: the model's identity, caches and PMU. The instruction set stays the underlying CPU's. */
#include <stdio.h>
#include <string.h>

#include "tools/vpmu/pmu/internal.h"

#define LEAF_HYPERVISOR 0x40000000U
#define LEAF_EXTENDED   0x80000000U
#define LEAF_BRAND      0x80000002U
#define LEAF_IBS        0x8000001bU
#define LEAF_SVM        0x8000000aU

/* Later leaves of the underlying CPU describe nothing that the models have. */
#define LAST_KEPT_LEAF          0xdU
#define LAST_KEPT_EXTENDED_LEAF 0x80000008U

#define FEATURE_DTES64         (1U << 2)
#define FEATURE_DEBUG_STORE    (1U << 21)
#define FEATURE_IBS            (1U << 10)
#define FEATURE_PDCM           (1U << 15)
#define FEATURE_X2APIC         (1U << 21)
#define FEATURE_HYPERVISOR     (1U << 31)
#define FEATURE_HYBRID         (1U << 15)
#define FEATURE_ARCH_LBR       (1U << 19)
#define FEATURE_PERFMON_LEAF   (1U << 8)
#define FEATURE_SVM            (1U << 2)
#define FEATURE_CORE_EXTENSION (1U << 23)

#define ANY_THREAD_DEPRECATED (1U << 15)

/* Architectural events, by their bits: cycles, instructions, reference cycles and branches. */
#define COUNTED_EVENTS 0x27U
#define SLOTS_EVENT    0x80U
#define MODELLED_EVENTS \
	0xf58U /* cache references and misses, mispredicts and the top-down shares */

static uint32_t counted_events(const struct processor *processor)
{
	return COUNTED_EVENTS | (processor->modelled ? MODELLED_EVENTS : 0);
}

/* The ideal core has no caches. It states the same ones on every model. */
static const struct uarch *caches_of(const struct pmu *pmu)
{
	return pmu->processor->modelled ? pmu->model->uarch : &uarch_skylake;
}

static uint32_t last_leaf(const struct model *model)
{
	if (model->family == FAMILY_INTEL && model->version >= 5)
		return model->version >= 6 ? 0x23 : 0x20;
	return LAST_KEPT_LEAF;
}

static uint32_t last_extended_leaf(const struct model *model)
{
	if (model->family != FAMILY_AMD)
		return LAST_KEPT_EXTENDED_LEAF;
	if (model->version >= 2)
		return 0x80000022;
	return model->traits & TRAIT_IBS ? LEAF_IBS : LEAF_SVM;
}

static bool offers_svm(const struct pmu *pmu)
{
	return pmu->model->family == FAMILY_AMD && pmu->processor->has_svm;
}

static bool in_range(const struct pmu *pmu, uint32_t leaf)
{
	return leaf <= last_leaf(pmu->model) ||
	       (leaf >= LEAF_EXTENDED && leaf <= last_extended_leaf(pmu->model)) ||
	       (has_trait(pmu, TRAIT_KVM) &&
		(leaf == LEAF_HYPERVISOR || leaf == LEAF_HYPERVISOR + 1));
}

/* Intel answers a leaf that is out of range with its last one, and AMD with zeros. */
uint32_t pmu_cpuid_leaf(const struct pmu *pmu, uint32_t leaf)
{
	return in_range(pmu, leaf) || pmu->model->family == FAMILY_AMD ? leaf
								       : last_leaf(pmu->model);
}

static void spell(const char text[12], uint32_t *first, uint32_t *second, uint32_t *third)
{
	memcpy(first, text, 4);
	memcpy(second, text + 4, 4);
	memcpy(third, text + 8, 4);
}

static void describe_brand(const struct pmu *pmu, uint32_t leaf, struct cpuid *answer)
{
	char brand[3 * sizeof(*answer)] = "";

	snprintf(brand, sizeof(brand), "bareprof emulated %s", pmu->model->name);
	memcpy(answer, brand + (leaf - LEAF_BRAND) * sizeof(*answer), sizeof(*answer));
}

/* C libraries size their copy loops by these. */
static struct cpuid describe_cache(const struct pmu *pmu, uint32_t index)
{
	const struct uarch *uarch = caches_of(pmu);
	const struct {
		uint32_t type, level;
		struct geometry size;
	} caches[] = {{1, 1, uarch->l1d}, {2, 1, uarch->l1i}, {3, 2, uarch->l2}, {3, 3, uarch->l3}};
	const uint32_t line = 64, self_initialising = 1U << 8;
	uint32_t other_cpus = (uint32_t)min_u64(pmu->processor->cpus - 1, 63);

	if (index >= COUNT_OF(caches))
		return (struct cpuid){0};
	uint32_t sharers = caches[index].level == 3 ? other_cpus : 0;
	return (struct cpuid){
		.eax = caches[index].type | caches[index].level << 5 | self_initialising |
		       sharers << 14 | other_cpus << 26,
		.ebx = (line - 1) | (caches[index].size.ways - 1) << 22,
		.ecx = caches[index].size.sets - 1,
	};
}

static struct cpuid describe_counters(const struct pmu *pmu)
{
	const struct model *model = pmu->model;
	uint32_t events = model->version >= 6 ? 13 : 7;

	if (model->family == FAMILY_NETBURST)
		return (struct cpuid){0};
	return (struct cpuid){
		.eax = model->version | model->listed_general << 8 | model->width << 16 |
		       events << 24,
		.ebx = ~counted_events(pmu->processor) & ((1U << events) - 1),
		.ecx = model->version >= 5 ? (1U << model->listed_fixed) - 1 : 0,
		.edx = model->listed_fixed | model->width << 5 |
		       (model->version >= 5 || (model->traits & TRAIT_KVM) ? ANY_THREAD_DEPRECATED
									   : 0),
	};
}

static struct cpuid describe_core_counters(const struct pmu *pmu, uint32_t subleaf)
{
	const struct core *core = pmu->core;

	switch (subleaf) {
	case 0: /* subleaves 0, 1 and 3; the second unit mask and the EQ bit */
		return (struct cpuid){.eax = 0xb, .ebx = 0x3};
	case 1:
		return (struct cpuid){.eax = core->general, .ebx = core->fixed};
	case 3:
		return (struct cpuid){.eax = counted_events(pmu->processor) |
					     (core_is_efficient(core) ? 0 : SLOTS_EVENT)};
	default:
		return (struct cpuid){0};
	}
}

static void describe_intel(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
			   struct cpuid *answer)
{
	const struct model *model = pmu->model;

	if (leaf == 1 && model->family == FAMILY_INTEL)
		answer->ecx |= FEATURE_PDCM;
	if (leaf == 1 && model->pebs_format) {
		answer->ecx |= FEATURE_DTES64;
		answer->edx |= FEATURE_DEBUG_STORE;
	}
	if (leaf == 2) /* "ask leaf 4" */
		*answer = (struct cpuid){.eax = 0xff01};
	if (leaf == 4)
		*answer = describe_cache(pmu, subleaf);
	if (leaf == 7 && subleaf == 0 && pmu->core->type) {
		answer->eax = (uint32_t)max_u64(answer->eax, 1);
		answer->edx |= FEATURE_HYBRID | FEATURE_ARCH_LBR;
	}
	if (leaf == 7 && subleaf == 1 && model->version >= 6)
		answer->eax |= FEATURE_PERFMON_LEAF;
	if (leaf == 0xa)
		*answer = describe_counters(pmu);
	if (leaf == 0x1a)
		answer->eax = pmu->core->type;
	if (leaf == 0x1c) /* depths 8, 16 and 32; every filter; mispredicts, cycles and types */
		*answer = (struct cpuid){core_is_efficient(pmu->core) ? 0xc000000b : 0x4000000b, 7,
					 7, 0};
	if (leaf == 0x23)
		*answer = describe_core_counters(pmu, subleaf);
}

/* AMD's older description of a cache. L1 states its size in KiB, and its ways as they are. */
static uint32_t amd_l1(struct geometry cache)
{
	return cache.sets * cache.ways * LINE_SIZE / 1024 << 24 | cache.ways << 16 | 1U << 8 |
	       LINE_SIZE;
}

/* L2 and L3 state their size in units of their own, and a code for their ways. */
static uint32_t amd_outer_cache(struct geometry cache, uint32_t unit_kib, unsigned size_at)
{
	uint32_t ways = cache.ways == 8 ? 0x6 : cache.ways == 16 ? 0x8 : 0xb;

	return cache.sets * cache.ways * LINE_SIZE / 1024 / unit_kib << size_at | ways << 12 |
	       1U << 8 | LINE_SIZE;
}

static void describe_amd(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf,
			 struct cpuid *answer)
{
	const struct model *model = pmu->model;

	if (leaf == 0x80000001) {
		answer->eax = model->signature;
		answer->ecx |= has_trait(pmu, TRAIT_CORE_EXTENSION) ? FEATURE_CORE_EXTENSION : 0;
		answer->ecx |= has_trait(pmu, TRAIT_IBS) ? FEATURE_IBS : 0;
	}
	if (leaf == LEAF_IBS && has_trait(pmu, TRAIT_IBS))
		answer->eax = ibs_features(pmu);
	if (leaf == 0x80000005 && pmu->processor->modelled) {
		answer->ecx = amd_l1(model->uarch->l1d);
		answer->edx = amd_l1(model->uarch->l1i);
	}
	if (leaf == 0x80000006 && pmu->processor->modelled) {
		answer->ecx = amd_outer_cache(model->uarch->l2, 1, 16);
		answer->edx = amd_outer_cache(model->uarch->l3, 512, 18);
	}
	if (leaf == 0x8000001d)
		*answer = describe_cache(pmu, subleaf);
	if (leaf == 0x80000022) { /* PerfMonV2, LbrExtV2, freeze; counters and stack depth */
		answer->eax = 1U | (model->stack.depth ? 2U : 0) |
			      (has_trait(pmu, TRAIT_AMD_STACK_FREEZE) ? 4U : 0);
		answer->ebx = (uint32_t)__builtin_popcount(pmu->core->general) | model->stack.depth
											 << 4;
	}
}

static void describe_identity(const struct pmu *pmu, uint32_t leaf, struct cpuid *answer)
{
	const struct model *model = pmu->model;

	if (leaf == 0 || leaf == LEAF_EXTENDED) {
		answer->eax = leaf ? last_extended_leaf(model) : last_leaf(model);
		spell(model->family == FAMILY_AMD ? "AuthenticAMD" : "GenuineIntel", &answer->ebx,
		      &answer->edx, &answer->ecx);
	}
	if (leaf == 1) {
		answer->eax = model->signature;
		/* With -icount, QEMU 10 dies when the APIC's timer is reached through an MSR. */
		answer->ecx &= ~(FEATURE_HYPERVISOR | FEATURE_X2APIC);
		answer->ecx |= has_trait(pmu, TRAIT_KVM) ? FEATURE_HYPERVISOR : 0;
	}
	if (leaf == LEAF_HYPERVISOR) {
		answer->eax = LEAF_HYPERVISOR + 1;
		spell("KVMKVMKVM\0\0", &answer->ebx, &answer->ecx, &answer->edx);
	}
	if (leaf == 0x80000001 && !offers_svm(pmu))
		answer->ecx &= ~FEATURE_SVM;
	if (leaf >= LEAF_BRAND && leaf < LEAF_BRAND + 3)
		describe_brand(pmu, leaf, answer);
}

void pmu_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer)
{
	/* Without this leaf's number of ASIDs, KVM gives its first guest ASID 0, and VMRUN fails.
	 */
	if (leaf == LEAF_SVM && offers_svm(pmu))
		return;
	if (leaf > LAST_KEPT_LEAF && (leaf < LEAF_EXTENDED || leaf > LAST_KEPT_EXTENDED_LEAF))
		*answer = (struct cpuid){0};
	if (!in_range(pmu, leaf))
		return;
	describe_identity(pmu, leaf, answer);
	power_cpuid(pmu, leaf, answer);
	if (pmu->model->family == FAMILY_AMD)
		describe_amd(pmu, leaf, subleaf, answer);
	else
		describe_intel(pmu, leaf, subleaf, answer);
}
