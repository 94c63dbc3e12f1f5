/* Maps model numbers to cores, and lists the traits of each core that CPUID does not report. */
#include "drivers/pmc/caps.h"

#define CORE_ID_EFFICIENT 0x20U
#define CORE_ID_BIG       0x40U

#define OLD_RECORDS (QUIRK_CORE2_LBR | QUIRK_UNFILTERED)

static const struct core_traits traits[CORES] = {
	[CORE_UNKNOWN] = {"unknown core", 0, 0},
	[CORE_NETBURST] = {"Pentium 4", 0, 0},
	[CORE_CORE2] = {"Core 2", 4, OLD_RECORDS},
	[CORE_NEHALEM] = {"Nehalem", 16, QUIRK_PERIOD_32 | QUIRK_PRIMING | QUIRK_CALLS_JUMP},
	[CORE_WESTMERE] = {"Westmere", 16, QUIRK_PRIMING | QUIRK_CALLS_JUMP},
	[CORE_SANDY_BRIDGE] = {"Sandy Bridge", 16, QUIRK_SIBLING_LEAK},
	[CORE_IVY_BRIDGE] = {"Ivy Bridge", 16, QUIRK_SIBLING_LEAK},
	[CORE_HASWELL] = {"Haswell", 16,
			  QUIRK_LATE_UNMASK | QUIRK_SIBLING_LEAK | QUIRK_PERIOD_32 |
				  QUIRK_PERIOD_128},
	[CORE_BROADWELL] = {"Broadwell", 16, QUIRK_LATE_UNMASK | QUIRK_PERIOD_128},
	[CORE_SKYLAKE] = {"Skylake", 32, QUIRK_LATE_UNMASK},
	[CORE_ICE_LAKE] = {"Ice Lake", 32, QUIRK_LATE_UNMASK},
	[CORE_GOLDEN_COVE] = {"Golden Cove", 0, QUIRK_LATE_UNMASK},
	[CORE_REDWOOD_COVE] = {"Redwood Cove", 0, QUIRK_LATE_UNMASK},
	[CORE_LION_COVE] = {"Lion Cove", 0, QUIRK_LATE_UNMASK},
	[CORE_KNIGHTS] = {"Knights Landing", 8, 0},
	[CORE_BONNELL] = {"Bonnell", 8, OLD_RECORDS},
	[CORE_SILVERMONT] = {"Silvermont", 8, QUIRK_CORE2_LBR | QUIRK_CALLS_JUMP},
	[CORE_GOLDMONT] = {"Goldmont", 32, 0},
	[CORE_GOLDMONT_PLUS] = {"Goldmont Plus", 32, 0},
	[CORE_TREMONT] = {"Tremont", 32, QUIRK_LATE_UNMASK},
	[CORE_GRACEMONT] = {"Gracemont", 0, 0},
	[CORE_CRESTMONT] = {"Crestmont", 0, 0},
	[CORE_SKYMONT] = {"Skymont", 0, 0},
	[CORE_K8] = {"K8", 0, 0},
	[CORE_K10] = {"K10", 0, 0},
	[CORE_BULLDOZER] = {"Bulldozer", 0, 0},
	[CORE_JAGUAR] = {"Jaguar", 0, 0},
	[CORE_ZEN] = {"Zen", 0, 0},
	[CORE_ZEN2] = {"Zen 2", 0, 0},
	[CORE_ZEN3] = {"Zen 3", 0, 0},
	[CORE_ZEN4] = {"Zen 4", 0, 0},
	[CORE_ZEN5] = {"Zen 5", 0, 0},
};

/* Family 6. A hybrid is listed by its P-core, which is all that it has with its E-cores off. */
static const struct {
	uint8_t client[7], server[4];
} intel_models[CORES] = {
	[CORE_CORE2] = {{0x0f, 0x16, 0x17, 0x1d}, {0}},
	[CORE_NEHALEM] = {{0x1a, 0x1e, 0x1f}, {0x2e}},
	[CORE_WESTMERE] = {{0x25}, {0x2c, 0x2f}},
	[CORE_SANDY_BRIDGE] = {{0x2a}, {0x2d}},
	[CORE_IVY_BRIDGE] = {{0x3a}, {0x3e}},
	[CORE_HASWELL] = {{0x3c, 0x45, 0x46}, {0x3f}},
	[CORE_BROADWELL] = {{0x3d, 0x47}, {0x4f, 0x56}},
	[CORE_SKYLAKE] = {{0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, {0x55}},
	[CORE_ICE_LAKE] = {{0x7d, 0x7e, 0x8c, 0x8d, 0xa7}, {0x6a, 0x6c}},
	[CORE_GOLDEN_COVE] = {{0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xd7}, {0x8f, 0xcf}},
	[CORE_REDWOOD_COVE] = {{0xaa, 0xac, 0xb5}, {0xad, 0xae}},
	[CORE_LION_COVE] = {{0xbd, 0xc5, 0xc6}, {0}},
	[CORE_KNIGHTS] = {{0x57, 0x85}, {0}},
	[CORE_BONNELL] = {{0x1c, 0x26, 0x27, 0x35, 0x36}, {0}},
	[CORE_SILVERMONT] = {{0x37, 0x4a, 0x4c, 0x4d, 0x5a}, {0}},
	[CORE_GOLDMONT] = {{0x5c, 0x5f}, {0}},
	[CORE_GOLDMONT_PLUS] = {{0x7a}, {0}},
	[CORE_TREMONT] = {{0x96, 0x9c}, {0x86}},
	[CORE_GRACEMONT] = {{0xbe}, {0}},
	[CORE_CRESTMONT] = {{0}, {0xaf, 0xb6}},
};

#define NEHALEM_EX  0x2e
#define WESTMERE_EX 0x2f

const struct core_traits *core_traits(enum core core)
{
	return &traits[core];
}

static bool listed(const uint8_t *models, size_t count, uint32_t model)
{
	for (size_t i = 0; i < count; i++)
		if (model && models[i] == model)
			return true;
	return false;
}

/* The low bits of a core ID number the generations of its type. */
static enum core hybrid_core(uint32_t core_id)
{
	uint32_t generation = core_id & 0xffffff;

	if (generation < 1 || generation > 3)
		return CORE_UNKNOWN;
	if (core_id >> 24 == CORE_ID_BIG)
		return CORE_GOLDEN_COVE + generation - 1;
	return core_id >> 24 == CORE_ID_EFFICIENT ? CORE_GRACEMONT + generation - 1 : CORE_UNKNOWN;
}

void caps_find_intel_core(struct pmu_caps *caps)
{
	if (caps->core_id) {
		caps->core = hybrid_core(caps->core_id);
		return;
	}
	if (caps->family == 0xf)
		caps->core = CORE_NETBURST;
	for (enum core core = 0; caps->family == 6 && core < CORES; core++) {
		bool server = listed(intel_models[core].server, sizeof(intel_models->server),
				     caps->model);

		if (server ||
		    listed(intel_models[core].client, sizeof(intel_models->client), caps->model)) {
			caps->core = core;
			caps->server = server;
		}
	}
	caps->has_uncore = (caps->core == CORE_NEHALEM || caps->core == CORE_WESTMERE) &&
			   caps->model != NEHALEM_EX && caps->model != WESTMERE_EX &&
			   !caps->hypervisor;
}

enum core caps_amd_core(uint32_t family, uint32_t model)
{
	switch (family) {
	case 0x0f:
	case 0x11:
		return CORE_K8;
	case 0x10:
	case 0x12:
		return CORE_K10;
	case 0x15:
		return CORE_BULLDOZER;
	case 0x14:
	case 0x16:
		return CORE_JAGUAR;
	case 0x17:
	case 0x18:
		return model < 0x30 ? CORE_ZEN : CORE_ZEN2;
	case 0x19:
		return model < 0x10 || (model >= 0x20 && model < 0x60) ? CORE_ZEN3 : CORE_ZEN4;
	case 0x1a:
		return model < 0x50 || (model >= 0x60 && model < 0x80) ? CORE_ZEN5 : CORE_UNKNOWN;
	default:
		return CORE_UNKNOWN;
	}
}
