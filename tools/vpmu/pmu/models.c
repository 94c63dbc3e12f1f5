/* The emulated processors. */
#include "tools/vpmu/pmu/model.h"

#include <string.h>

#include "tools/vpmu/pmu/registers.h"

#define DEBUG_BASIC   (DEBUGCTL_LBR | DEBUGCTL_BTF)
#define DEBUG_CORE2   (DEBUG_BASIC | DEBUGCTL_FREEZE_LBRS | DEBUGCTL_FREEZE_PERFMON)
#define DEBUG_NEHALEM (DEBUG_CORE2 | DEBUGCTL_UNCORE_PMI)
#define DEBUG_AMD     (DEBUG_BASIC | DEBUGCTL_AMD_PINS)

#define LEGACY_STACK(entries, record_format, filter_bits)                            \
	{                                                                            \
		.kind = STACK_LEGACY, .depth = (entries), .format = (record_format), \
		.from = MSR_LBR_FROM, .to = MSR_LBR_TO, .top = MSR_LBR_TOS,          \
		.filters = (filter_bits)                                             \
	}

static const struct inert_register p4_inert[] = {
	{MSR_PEBS_ENABLE, 0x7001fff}, {MSR_P4_PEBS_MATRIX_VERT, 0x3}, {0}};

static const struct inert_register core2_inert[] = {{MSR_PEBS_ENABLE, 0x1}, {0}};

static const struct inert_register nehalem_inert[] = {{MSR_PEBS_ENABLE, 0xf0000000f},
						      {MSR_PEBS_LOAD_LATENCY, 0xffff},
						      {MSR_OFFCORE_RESPONSE_0, 0xffff},
						      {0}};

static const struct inert_register haswell_inert[] = {
	{MSR_OFFCORE_RESPONSE_0, 0x3fffff8fff}, {MSR_OFFCORE_RESPONSE_1, 0x3fffff8fff}, {0}};

static const struct inert_register skylake_inert[] = {{MSR_PEBS_FRONTEND, 0x7fff17},
						      {MSR_OFFCORE_RESPONSE_0, 0x3fffff8fff},
						      {MSR_OFFCORE_RESPONSE_1, 0x3fffff8fff},
						      {0}};

static const struct inert_register hybrid_inert[] = {{MSR_PEBS_FRONTEND, 0x7fff1f},
						     {MSR_OFFCORE_RESPONSE_0, UINT64_MAX},
						     {MSR_OFFCORE_RESPONSE_1, UINT64_MAX},
						     {0}};

static const struct model models[] = {
	{
		.name = "p4",
		.uarch = &uarch_core2,
		.family = FAMILY_NETBURST,
		.signature = 0xf43,
		.width = 40,
		.cores = {{.general = 0x3ffff}},
		.debug_controls = DEBUG_BASIC,
		.stack = {.kind = STACK_LEGACY,
			  .depth = 16,
			  .format = 1,
			  .from = MSR_LBR_FROM,
			  .to = MSR_LBR_TO,
			  .top = MSR_P4_LBR_TOS},
		.inert = p4_inert,
	},
	{
		.name = "core2",
		.uarch = &uarch_core2,
		.signature = 0x10676,
		.version = 2,
		.width = 40,
		.cores = {{.general = 0x3, .fixed = 0x7}},
		.listed_general = 2,
		.listed_fixed = 3,
		.debug_controls = DEBUG_CORE2,
		.stack = {.kind = STACK_LEGACY,
			  .depth = 4,
			  .format = 2,
			  .from = MSR_CORE2_LBR_FROM,
			  .to = MSR_CORE2_LBR_TO,
			  .top = MSR_LBR_TOS},
		.inert = core2_inert,
	},
	{
		.name = "nehalem",
		.uarch = &uarch_nehalem,
		.signature = 0x106a4,
		.version = 3,
		.width = 48,
		.traits = TRAIT_UNCORE | TRAIT_JUMP_FILTER,
		.cores = {{.general = 0xf, .fixed = 0x7}},
		.listed_general = 4,
		.listed_fixed = 3,
		.debug_controls = DEBUG_NEHALEM,
		.stack = LEGACY_STACK(16, 3, FILTER_ALL),
		.inert = nehalem_inert,
	},
	{
		.name = "haswell",
		.uarch = &uarch_haswell,
		.signature = 0x306c3,
		.version = 3,
		.width = 48,
		.traits = TRAIT_FULL_WIDTH,
		.pebs_format = 2,
		.cores = {{.general = 0xf, .fixed = 0x7}},
		.listed_general = 4,
		.listed_fixed = 3,
		.debug_controls = DEBUG_NEHALEM,
		.stack = LEGACY_STACK(16, 4, FILTER_ALL | FILTER_CALL_STACK),
		.inert = haswell_inert,
	},
	{
		.name = "skylake",
		.uarch = &uarch_skylake,
		.signature = 0x506e3,
		.version = 4,
		.width = 48,
		.traits = TRAIT_FULL_WIDTH,
		.pebs_format = 3,
		.cores = {{.general = 0xf, .fixed = 0x7}},
		.listed_general = 4,
		.listed_fixed = 3,
		.debug_controls = DEBUG_NEHALEM,
		.stack = LEGACY_STACK(32, 5, FILTER_ALL | FILTER_CALL_STACK),
		.inert = skylake_inert,
	},
	{
		.name = "alderlake",
		.uarch = &uarch_golden_cove,
		.signature = 0x90672,
		.version = 5,
		.width = 48,
		.traits = TRAIT_FULL_WIDTH,
		.pebs_format = 4,
		.cores = {{.type = 0x40000001, .general = 0xff, .fixed = 0xf},
			  {.type = 0x20000001, .general = 0x3f, .fixed = 0x7, .issue_width = 5}},
		.listed_general = 6,
		.listed_fixed = 3,
		.debug_controls = DEBUG_NEHALEM,
		.stack = {.kind = STACK_ARCHITECTURAL, .depth = 32, .format = 0x3f},
		.inert = hybrid_inert,
	},
	{
		.name = "lunarlake",
		.uarch = &uarch_golden_cove,
		.signature = 0xb06d1,
		.version = 6,
		.width = 48,
		.traits = TRAIT_FULL_WIDTH,
		.pebs_format = 5,
		.cores = {{.type = 0x40000003, .general = 0x3ff, .fixed = 0xf, .issue_width = 8},
			  {.type = 0x20000003, .general = 0xff, .fixed = 0x77, .issue_width = 8}},
		.listed_general = 8,
		.listed_fixed = 3,
		.debug_controls = DEBUG_NEHALEM,
		.stack = {.kind = STACK_ARCHITECTURAL, .depth = 32, .format = 0x3f},
		.inert = hybrid_inert,
	},
	{
		.name = "k10",
		.uarch = &uarch_k10,
		.family = FAMILY_AMD,
		.signature = 0x100fa0,
		.width = 48,
		.cores = {{.general = 0xf}},
		.debug_controls = DEBUG_AMD,
	},
	{
		.name = "zen2",
		.uarch = &uarch_zen2,
		.family = FAMILY_AMD,
		.signature = 0x870f10,
		.width = 48,
		.traits = TRAIT_CORE_EXTENSION | TRAIT_IBS,
		.cores = {{.general = 0x3f}},
		.debug_controls = DEBUG_AMD,
	},
	{
		.name = "zen4",
		.uarch = &uarch_zen4,
		.family = FAMILY_AMD,
		.signature = 0xa60f12,
		.version = 2,
		.width = 48,
		.traits = TRAIT_CORE_EXTENSION | TRAIT_IBS,
		.cores = {{.general = 0x3f}},
		.debug_controls = DEBUG_AMD,
		.stack = {.kind = STACK_AMD, .depth = 16, .filters = FILTER_ALL},
	},
	{
		.name = "zen5",
		.uarch = &uarch_zen5,
		.family = FAMILY_AMD,
		.signature = 0xb40f40,
		.version = 2,
		.width = 48,
		.traits = TRAIT_CORE_EXTENSION | TRAIT_AMD_STACK_FREEZE | TRAIT_IBS,
		.cores = {{.general = 0x3f}},
		.debug_controls = DEBUG_AMD | DEBUGCTL_FREEZE_LBRS | DEBUGCTL_FREEZE_PERFMON,
		.stack = {.kind = STACK_AMD, .depth = 16, .filters = FILTER_ALL},
	},
	{
		.name = "kvm-intel",
		.uarch = &uarch_skylake,
		.signature = 0x806ea,
		.version = 2,
		.width = 48,
		.traits = TRAIT_KVM | TRAIT_FULL_WIDTH,
		.cores = {{.general = 0xf, .fixed = 0x7}},
		.listed_general = 4,
		.listed_fixed = 3,
		.debug_controls = DEBUG_BASIC | DEBUGCTL_FREEZE_LBRS,
		.stack = LEGACY_STACK(32, 5, FILTER_ALL | FILTER_CALL_STACK),
	},
	{
		.name = "kvm-amd",
		.uarch = &uarch_zen4,
		.family = FAMILY_AMD,
		.signature = 0xa10f11,
		.version = 2,
		.width = 48,
		.traits = TRAIT_KVM | TRAIT_CORE_EXTENSION,
		.cores = {{.general = 0x3f}},
		.debug_controls = DEBUG_AMD,
	},
};

unsigned model_number(const struct model *model)
{
	return (unsigned)(model_find(model->name) - models);
}

const struct model *model_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(models); i++)
		if (strcmp(models[i].name, name) == 0)
			return &models[i];
	return NULL;
}
