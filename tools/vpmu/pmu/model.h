/* The differences between the emulated processors, as data. They share all their code. */
#pragma once

#include "tools/vpmu/core/uarch.h"

enum family {
	FAMILY_INTEL,
	FAMILY_NETBURST,
	FAMILY_AMD,
};

enum stack_kind {
	STACK_NONE,
	STACK_LEGACY,        /* a ring with a top-of-stack register */
	STACK_ARCHITECTURAL, /* entry 0 is the newest */
	STACK_AMD,           /* LbrExtV2; entry 0 is the newest */
};

enum trait {
	TRAIT_KVM = 1 << 0,              /* a guest of KVM, with the PMU that KVM emulates */
	TRAIT_FULL_WIDTH = 1 << 1,       /* the counter aliases at 4C1h */
	TRAIT_UNCORE = 1 << 2,           /* Nehalem's uncore */
	TRAIT_JUMP_FILTER = 1 << 3,      /* Nehalem's erratum: filtering jumps also filters calls */
	TRAIT_CORE_EXTENSION = 1 << 4,   /* AMD's six counters at C0010200h */
	TRAIT_AMD_STACK_FREEZE = 1 << 5, /* AMD's freeze on PMI */
	TRAIT_IBS = 1 << 6,
};

#define CORE_TYPE_EFFICIENT 0x20

/* One type of core. */
struct core {
	uint32_t type;    /* CPUID 1Ah EAX; 0 unless the processor is a hybrid */
	uint32_t general; /* a bit for each counter */
	uint32_t fixed;
	unsigned issue_width; /* if it is not that of the model's `uarch` */
};

static inline bool core_is_efficient(const struct core *core)
{
	return core->type >> 24 == CORE_TYPE_EFFICIENT;
}

struct stack_model {
	enum stack_kind kind;
	unsigned depth;
	unsigned format;        /* IA32_PERF_CAPABILITIES[5:0] */
	uint32_t from, to, top; /* MSR numbers of a legacy stack */
	uint64_t filters;       /* the writable bits of its filter register; 0 if there is none */
};

/* A register of a feature that is not emulated. It keeps its value and does nothing. */
struct inert_register {
	uint32_t msr;
	uint64_t writable;
};

#define INERT_REGISTERS_MAX 8

struct model {
	const char *name;
	enum family family;
	const struct uarch *uarch;
	uint32_t signature; /* CPUID 1 EAX */
	unsigned version;   /* Intel's architectural version; on AMD, 2 for PerfMonV2 */
	unsigned width;
	unsigned traits;
	unsigned pebs_format; /* 0 if PEBS is not emulated */
	struct core cores[2];
	unsigned listed_general, listed_fixed; /* the counts that CPUID 0Ah reports */
	uint64_t debug_controls;               /* the writable bits of DEBUGCTL */
	struct stack_model stack;
	const struct inert_register *inert; /* ends with MSR 0; may be NULL */
};

/* Its place in VPMU_MODEL_NAMES. */
unsigned model_number(const struct model *model);

/* Returns NULL for an unknown name. */
const struct model *model_find(const char *name);
