/* The capabilities that a core reports for its PMU. Nothing here touches hardware. */
#pragma once

#include "arch/x86/instructions.h"
#include "common/cores.h"

enum pmu_kind {
	PMU_NONE,
	PMU_INTEL,
	PMU_NETBURST,
	PMU_AMD_LEGACY,
	PMU_AMD_EXTENDED,
	PMU_AMD_V2,
};

enum lbr_kind {
	LBR_KIND_NONE,
	LBR_KIND_LEGACY,
	LBR_KIND_ARCHITECTURAL,
	LBR_KIND_AMD_V2,
	/* These three have no back end. */
	LBR_KIND_NETBURST,
	LBR_KIND_AMD_SAMPLING,
	LBR_KIND_AMD_PAIR,
};

#define QUIRK_LATE_UNMASK  0x01U /* unmasking LVTPC before the counters restart gives stray NMIs */
#define QUIRK_PERIOD_32    0x02U /* shorter periods hang Nehalem; Haswell erratum HSD143 */
#define QUIRK_PERIOD_128   0x04U /* for event C0/01, in steps of 64: errata HSD11, BDM11, BDM55 */
#define QUIRK_PRIMING      0x08U /* errata AAK100, AAP53, BD53: counters may fail to start */
#define QUIRK_SIBLING_LEAK 0x10U /* errata BJ122, BV98, HSD29: events D0-D3 cross SMT threads */
#define QUIRK_CALLS_JUMP   0x20U /* the LBR keeps calls and returns only along with jumps */
#define QUIRK_CORE2_LBR    0x40U /* the LBR is at MSR 40h */
#define QUIRK_UNFILTERED   0x80U /* there is no MSR_LBR_SELECT */

struct core_traits {
	const char *name;
	uint8_t legacy_lbr_depth; /* depth */
	uint32_t quirks;
};

const struct core_traits *core_traits(enum core core);

/* These are counter 0's MSRs. Counter N's are `stride` * N higher. */
struct pmu_registers {
	uint32_t select, count, fixed_count, stride;
	uint32_t control, status, clear; /* 0 on a PMU without global registers */
	uint64_t enable;                 /* the enable bit of an event select register */
};

struct lbr_caps {
	enum lbr_kind kind;
	uint8_t depth, format;
	bool freezes, filters_rings, filters_types;
	bool tells_mispredicts, tells_cycles; /* only for the architectural LBR */
};

struct pmu_caps {
	char vendor[13];
	uint32_t family, model, stepping;
	uint32_t core_id; /* leaf 1Ah's EAX on a hybrid, else 0 */
	enum core core;
	bool server, hypervisor;
	bool second_thread; /* of a Pentium 4 */
	uint32_t package;

	enum pmu_kind kind;
	uint8_t version;
	uint8_t general_width, fixed_width;
	uint64_t counters;       /* numbered as FIRST_FIXED says */
	uint64_t unsafe;         /* those of them that the CPU itself may overwrite */
	uint32_t missing_events; /* by their bit in leaf 0Ah's EBX */
	uint64_t select_bits;    /* the bits that an event's code may set */
	bool has_capabilities, full_width_writes, has_aperf, has_uncore;
	struct pmu_registers registers;
	struct lbr_caps lbr;
};

typedef struct cpuid cpuid_source(uint32_t leaf, uint32_t subleaf);

struct pmu_caps caps_decode(cpuid_source *source);

/* Completes an Intel PMU with IA32_PERF_CAPABILITIES, or with NULL if that cannot be read. */
void caps_apply_capabilities(struct pmu_caps *caps, const uint64_t *capabilities);

/* Fills in `core` and `server` from the family, model and core ID. */
void caps_find_intel_core(struct pmu_caps *caps);

enum core caps_amd_core(uint32_t family, uint32_t model);

static inline bool caps_quirk(const struct pmu_caps *caps, uint32_t quirk)
{
	return core_traits(caps->core)->quirks & quirk;
}

static inline bool caps_amd(const struct pmu_caps *caps)
{
	return caps->kind >= PMU_AMD_LEGACY;
}

/* Returns the number by which event codes and event lists name this CPU. */
static inline uint32_t caps_cpu(const struct pmu_caps *caps)
{
	return caps->core | (caps->server ? CORE_SERVER : 0);
}

/* The kernel has no libgcc, and not every CPU has POPCNT. */
static inline unsigned count_bits(uint64_t bits)
{
	unsigned count = 0;

	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

uint32_t caps_select_msr(const struct pmu_caps *caps, uint64_t counter);
uint32_t caps_count_msr(const struct pmu_caps *caps, uint64_t counter);

/* Returns a mask as wide as the counter. */
uint64_t caps_count_mask(const struct pmu_caps *caps, uint64_t counter);
