/* Where the codes of libpfm4 4.13 differ from Intel's own event lists. */
#include <ctype.h>

#include "common/cores.h"
#include "tools/bareprof/events/parts.h"

#define CORE(name)     BIT(CORE_##name)
#define EVENT_AND_MASK UINT64_C(0xffff)
#define SERVERS_ONLY   BIT(CORES)
#define REFUSED        0

static const struct correction {
	uint64_t cores;
	const char *name;
	uint64_t given, right;
} corrections[] = {
	{CORE(NEHALEM), "MACRO_INSTS.FUSIONS_DECODED", 0x01d0, 0x01a6},
	{CORE(SANDY_BRIDGE), "BR_INST_RETIRED.ALL_BRANCHES", 0x04c4, 0x00c4},
	{CORE(SANDY_BRIDGE), "BR_MISP_RETIRED.ALL_BRANCHES", 0x04c5, 0x00c5},
	{CORE(IVY_BRIDGE) | SERVERS_ONLY, "MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM", 0x01d3,
	 0x03d3},
	{CORE(IVY_BRIDGE), "MOVE_ELIMINATION.INT_ELIMINATED", 0x0458, 0x0158},
	{CORE(IVY_BRIDGE), "MOVE_ELIMINATION.INT_NOT_ELIMINATED", 0x0158, 0x0458},
	{CORE(HASWELL) | CORE(BROADWELL), "L2_RQSTS.CODE_RD_HIT", 0x4424, 0xc424},
	{CORE(HASWELL) | CORE(BROADWELL), "L2_RQSTS.DEMAND_DATA_RD_HIT", 0x4124, 0xc124},
	{CORE(HASWELL) | CORE(BROADWELL), "L2_RQSTS.L2_PF_HIT", 0xd824, 0xd024},
	{CORE(HASWELL) | CORE(BROADWELL), "L2_RQSTS.L2_PF_MISS", 0x3824, 0x3024},
	{CORE(HASWELL) | CORE(BROADWELL), "L2_RQSTS.RFO_HIT", 0x4224, 0xc224},
	{CORE(HASWELL) | CORE(BROADWELL), "UOPS_RETIRED.TOTAL_CYCLES", 0x0a8001c2, 0x108001c2},
	{CORE(SKYLAKE), "UOPS_RETIRED.STALL_CYCLES", 0x018001c2, 0x018002c2},
	{CORE(SKYLAKE), "UOPS_RETIRED.TOTAL_CYCLES", 0x0a8001c2, 0x108002c2},
	{CORE(ICE_LAKE), "MEM_LOAD_MISC_RETIRED.UC", 0x04c4, 0x04d4},
	{CORE(ICE_LAKE) | CORE(GOLDEN_COVE), "TOPDOWN.BACKEND_BOUND_SLOTS", 0x0200, 0x02a4},
	{CORE(GOLDEN_COVE), "TOPDOWN.BAD_SPEC_SLOTS", 0x0400, 0x04a4},
	{CORE(GOLDEN_COVE), "TOPDOWN.BR_MISPREDICT_SLOTS", 0x0800, 0x08a4},
	{CORE(GOLDEN_COVE), "TOPDOWN.MEMORY_BOUND_SLOTS", 0x1000, 0x10a4},
	{CORE(GOLDEN_COVE), "ARITH.IDIV_ACTIVE", 0x08b0, 0x010008b0},
	{CORE(GOLDEN_COVE), "ARITH.INT_DIVIDER_ACTIVE", 0x08b0, 0x010008b0},
	{CORE(GOLDEN_COVE), "MEM_TRANS_RETIRED.STORE_SAMPLE", 0x03cd, 0x02cd},
	{CORE(KNIGHTS), "PAGE_WALKS.D_SIDE_WALKS", 0x01040105, 0x040105},
	{CORE(KNIGHTS), "PAGE_WALKS.I_SIDE_WALKS", 0x01040205, 0x040205},
	{CORE(KNIGHTS), "PAGE_WALKS.WALKS", 0x01040305, 0x040305},
	{CORE(GOLDMONT), "CPU_CLK_UNHALTED.CORE_P", 0x0000, 0x003c},
	{CORE(GOLDMONT), "CPU_CLK_UNHALTED.REF", 0x0100, 0x013c},
	{CORE(BONNELL), "BOGUS_BR", 0x00e4, 0x01e4},
	{CORE(BONNELL), "BR_INST_RETIRED.MISPRED", 0x0ac4, 0x00c5},
	{CORE(BONNELL), "BUS_LOCK_CLOCKS.ALL_AGENTS", 0x6063, 0xe063},
	{CORE(BONNELL), "BUS_REQUEST_OUTSTANDING.ALL_AGENTS", 0x6060, 0xe060},
	{CORE(BONNELL), "BUS_TRANS_ANY.SELF", 0x7070, 0x4070},
	{CORE(BONNELL), "BUS_TRANS_BRD.ALL_AGENTS", 0x6065, 0xe065},
	{CORE(BONNELL), "BUS_TRANS_BURST.SELF", 0x706e, 0x406e},
	{CORE(BONNELL), "BUS_TRANS_DEF.SELF", 0x706d, 0x406d},
	{CORE(BONNELL), "BUS_TRANS_IFETCH.ALL_AGENTS", 0x6068, 0xe068},
	{CORE(BONNELL), "BUS_TRANS_INVAL.SELF", 0x7069, 0x4069},
	{CORE(BONNELL), "BUS_TRANS_IO.SELF", 0x706c, 0x406c},
	{CORE(BONNELL), "BUS_TRANS_MEM.SELF", 0x706f, 0x406f},
	{CORE(BONNELL), "BUS_TRANS_P.ALL_AGENTS", 0x606b, 0xe06b},
	{CORE(BONNELL), "BUS_TRANS_PWR.SELF", 0x706a, 0x406a},
	{CORE(BONNELL), "BUS_TRANS_RFO.SELF", 0x7066, 0x4066},
	{CORE(BONNELL), "BUS_TRANS_WB.SELF", 0x7067, 0x4067},
	{CORE(BONNELL), "CYCLES_DIV_BUSY", 0x0014, 0x0114},
	{CORE(BONNELL), "HW_INT_RCV", 0x01c8, 0x00c8},
	{CORE(BONNELL), "L1D_CACHE.LD", 0x2140, 0xa140},
	{CORE(BONNELL), "L1D_CACHE.ST", 0x2240, 0xa240},
	{CORE(BONNELL), "PREFETCH.PREFETCHNTA", 0x0807, 0x8807},
	{CORE(BONNELL), "PREFETCH.PREFETCHT0", 0x0107, 0x8107},
	{CORE(BONNELL), "PREFETCH.SW_L2", 0x0607, 0x8607},
	{CORE(BONNELL), "SNOOP_STALL_DRV.SELF", 0x707e, 0x407e},

	/* Intel's lists give these a second register. */
	{CORE(GOLDEN_COVE), "INT_MISC.UNKNOWN_BRANCH_CYCLES", 0x07ad, REFUSED},
	{CORE(GOLDEN_COVE), "UOPS_RETIRED.MS", 0x08c2, REFUSED},

	/* Intel's list gives these the code of UOPS_RETIRED.ANY, so it cannot confirm them. */
	{CORE(BONNELL), "UOPS_RETIRED.STALLED_CYCLES", 0x018010c2, REFUSED},
	{CORE(BONNELL), "UOPS_RETIRED.STALLS", 0x018410c2, REFUSED},

	/* Westmere-EP and Westmere-EX share one list in libpfm4, but not these codes. */
	{CORE(WESTMERE) | SERVERS_ONLY, "MEM_UNCORE_RETIRED.REMOTE_DRAM", 0x100f, REFUSED},
	{CORE(WESTMERE) | SERVERS_ONLY, "UOPS_EXECUTED.CORE_STALL_COUNT", 0x01a43fb1, REFUSED},
	{CORE(WESTMERE) | SERVERS_ONLY, "UOPS_EXECUTED.CORE_STALL_COUNT_NO_PORT5", 0x01a41fb1,
	 REFUSED},
};

/* Event 0 selects a fixed counter by its unit mask. Only these names mean that. */
static const struct {
	const char *name;
	uint64_t code;
} fixed_counters[] = {
	{"INST_RETIRED", 0x0100},     {"CPU_CLK_UNHALTED", 0x0200},
	{"CPU_CLK_UNHALTED", 0x0300}, {"UNHALTED_REFERENCE_CYCLES", 0x0300},
	{"TOPDOWN.SLOTS", 0x0400},
};

/* libpfm4 takes either case, a colon for a dot, and modifiers after the name. */
static bool spells(const char *text, const char *name)
{
	for (; *name; text++, name++)
		if (toupper((unsigned char)*text) != *name && !(*text == ':' && *name == '.'))
			return false;
	return !*text || *text == ':' || *text == '.';
}

static bool is_right_fixed_counter(const char *name, uint64_t code)
{
	for (size_t i = 0; i < COUNT_OF(fixed_counters); i++)
		if ((code & EVENT_AND_MASK) == fixed_counters[i].code &&
		    spells(name, fixed_counters[i].name))
			return true;
	return false;
}

/* A row corrects only the wrong code that it lists, so it leaves a mended libpfm4 alone. */
bool events_correct(uint32_t cpu, const char *typed, const char *canonical, uint64_t *code)
{
	for (size_t i = 0; i < COUNT_OF(corrections); i++) {
		const struct correction *row = &corrections[i];
		uint64_t wrong_bits = row->right == REFUSED ? 0 : row->given ^ row->right;

		if (!(row->cores & BIT(cpu & ~CORE_SERVER)) ||
		    (row->cores & SERVERS_ONLY && !(cpu & CORE_SERVER)) ||
		    (*code ^ row->given) & (EVENT_AND_MASK | wrong_bits) ||
		    !(spells(typed, row->name) || spells(canonical, row->name)))
			continue;
		*code ^= wrong_bits;
		return row->right != REFUSED;
	}
	return *code & 0xff || is_right_fixed_counter(canonical, *code);
}
