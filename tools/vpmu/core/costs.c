/* Latencies by mnemonic, from published measurements. Most differ little between recent cores. */
#include "tools/vpmu/core/costs.h"

#include <fnmatch.h>
#include <stdatomic.h>

/* The first pattern that matches counts. A leading v is left out of the mnemonic. */
static const struct row {
	const char *pattern;
	enum work work;
	uint8_t latency, slots;
	uint8_t microcode; /* cycles in which nothing else is issued */
} rows[] = {
	{"@(*movmsk*|mov[dq]|ptest|?(u)comis?|pextr?|extract*)", .latency = 3, .slots = 1},
	{"@(mov*|lddqu|?(p)broadcast*|fld|fst?(p)|fxch)", .latency = 0, .slots = 1},
	{"j!(mp)", .latency = 1, .slots = 0}, /* a jump fuses with its comparison */
	{"@(call|leave|xchg|xadd|bswap)", .latency = 1, .slots = 2},
	{"@(mul|mulx|sh[lr]d|pinsr?|ph@(add|sub)*)", .latency = 3, .slots = 2},
	{"@(imul|popcnt|[lt]zcnt|bs[fr]|pdep|pext|crc32|perm*|insert[fi]128|psadbw|pmov[sz]x*)",
	 .latency = 3, .slots = 1},
	{"?(i)div", WORK_DIVIDE_32, .slots = 10},
	{"@(@(div|sqrt)[ps][sd]|f?(i)div*|fsqrt)", WORK_FLOAT_DIVIDE, .slots = 1},
	{"@(@(add|sub|addsub|min|max|cmp)[ps][sd]|f?(i)@(add|sub)*)", WORK_FLOAT_ADD, .slots = 1},
	{"@(mul[ps][sd]|f?(i)mul*)", WORK_FLOAT_MULTIPLY, .slots = 1},
	{"@(f?(n)m@(add|sub)*|aes*|rcp*|rsqrt*)", .latency = 4, .slots = 1},
	{"@(pmulld|round*|h@(add|sub)p?|dpp?)", .latency = 8, .slots = 2},
	{"@(pmul*|pmadd*|pclmul*)", .latency = 5, .slots = 1},
	{"@(cvt*|fild|fist*)", .latency = 5, .slots = 2},
	{"@(pcmp[ei]str*)", .latency = 10, .slots = 3},
	{"?(p)gather*", .latency = 15, .slots = 12},
	{"@(cmpxchg*|rc[lr]|loop*|lfence|sfence|cl[id]|st[id]|swapgs)", .latency = 3, .slots = 5},
	{"@(rdtsc*|rdpmc|mfence|popf*|xgetbv|[rw][dr][fg]sbase|fprem*)", .microcode = 25},
	{"@(sys@(call|ret|enter|exit)|pause|?(f)x@(save|rstor)*)", .microcode = 50},
	{"@(cpuid|rdmsr|wrmsr|invlpg|f@(sin*|cos|p?(a)tan|yl2x*|2xm1))", .microcode = 100},
	{"@(iret*|int*([0-9])|in|out|rdrand|rdseed)", .microcode = 200},
	{"*", .latency = 1, .slots = 1},
};

static const struct row *row_of(ZydisMnemonic mnemonic)
{
	static const struct row *_Atomic known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
	const struct row *row = known[mnemonic];

	if (row)
		return row;
	const char *name = ZydisMnemonicGetString(mnemonic);
	for (row = rows; fnmatch(row->pattern, name + (name[0] == 'v'), FNM_EXTMATCH) != 0;)
		row++;
	known[mnemonic] = row;
	return row;
}

struct cost instruction_cost(const struct uarch *uarch, const ZydisDecodedInstruction *instruction)
{
	const struct row *row = row_of(instruction->mnemonic);
	struct cost cost = {.latency = row->latency, .slots = row->slots};
	enum work work = row->work;

	if (row->microcode)
		return (struct cost){.latency = 1, .slots = row->microcode * uarch->width};
	if (work == WORK_DIVIDE_32 && instruction->operand_width == 64)
		work = WORK_DIVIDE_64;
	if (work != WORK_OTHER)
		cost.latency = uarch->work[work];
	if (work == WORK_FLOAT_DIVIDE || work == WORK_DIVIDE_32)
		cost.divider = cost.latency / 3;
	if (work == WORK_DIVIDE_64)
		cost.divider = cost.latency * 2 / 3;
	cost.is_move = !cost.latency || instruction->mnemonic == ZYDIS_MNEMONIC_MOVD ||
		       instruction->mnemonic == ZYDIS_MNEMONIC_MOVQ ||
		       instruction->mnemonic == ZYDIS_MNEMONIC_VMOVD ||
		       instruction->mnemonic == ZYDIS_MNEMONIC_VMOVQ;
	return cost;
}
