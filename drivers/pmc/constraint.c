/* Which counters an event may use, and a placement that satisfies all events at once. */
#include "drivers/pmc/derived.h"
#include "drivers/pmc/registers.h"

#define ANY_UMASK 0x100
#define ALL       0xffff
#define NO_TERM   UINT8_MAX

#define PRECISE_INSTRUCTIONS    CODE(0xc0, 0x01)
#define BULLDOZER_ONE_BIT_EVENT 0x031
#define ZEN_PAIRED_EVENT        0x003

/* The first row that fits is used. Events without one go on any general counter. */
static const struct row {
	uint64_t cores;
	uint16_t first_event, last_event, umask, counters;
} rows[] = {
	{ONLY(CORE2), 0x11, 0x13, ANY_UMASK, 0x2},
	{ONLY(CORE2), 0x10, 0x14, ANY_UMASK, 0x1},
	{ONLY(CORE2), 0x18, 0x18, ANY_UMASK, 0x1},
	{ONLY(CORE2), 0x19, 0x19, ANY_UMASK, 0x2},
	{ONLY(CORE2), 0xa1, 0xa1, ANY_UMASK, 0x1},
	{ONLY(CORE2), 0xc9, 0xc9, ANY_UMASK, 0x1},
	{ONLY(CORE2), 0xcb, 0xcb, ANY_UMASK, 0x1},
	{ONLY(NEHALEM), 0x40, 0x43, ANY_UMASK, 0x3},
	{ONLY(NEHALEM), 0x48, 0x48, ANY_UMASK, 0x3},
	{FROM(NEHALEM, WESTMERE), 0x4c, 0x4e, ANY_UMASK, 0x3},
	{FROM(NEHALEM, WESTMERE), 0x51, 0x53, ANY_UMASK, 0x3},
	{FROM(NEHALEM, WESTMERE), 0x63, 0x63, ANY_UMASK, 0x3},
	{ONLY(WESTMERE), 0x60, 0x60, ANY_UMASK, 0x1},
	{ONLY(WESTMERE), 0xb3, 0xb3, ANY_UMASK, 0x1},
	{ONLY(SANDY_BRIDGE), 0x48, 0x48, ANY_UMASK, 0x4},
	{FROM(IVY_BRIDGE, BROADWELL) | ONLY(LION_COVE), 0x48, 0x48, 0x01, 0x4},
	{FROM(SANDY_BRIDGE, IVY_BRIDGE), 0x0e, 0x0e, 0x01, 0xf},
	{FROM(SANDY_BRIDGE, BROADWELL), 0x79, 0x79, 0x02, 0xf},
	{FROM(HASWELL, BROADWELL), 0xbc, 0xbc, ANY_UMASK, 0xf},
	{FROM(HASWELL, BROADWELL), 0xc9, 0xc9, ANY_UMASK, 0xf},
	{ONLY(BROADWELL), 0xc7, 0xc7, ANY_UMASK, 0xf},
	{FROM(SANDY_BRIDGE, BROADWELL), 0x9c, 0x9c, 0x01, 0xf},
	{ONLY(SANDY_BRIDGE), 0xa3, 0xa3, 0x02, 0x4},
	{ONLY(SANDY_BRIDGE), 0xa3, 0xa3, 0x06, 0x4},
	{FROM(IVY_BRIDGE, BROADWELL) | ONLY(LION_COVE), 0xa3, 0xa3, 0x08, 0x4},
	{FROM(IVY_BRIDGE, BROADWELL) | ONLY(LION_COVE), 0xa3, 0xa3, 0x0c, 0x4},
	{FROM(SANDY_BRIDGE, REDWOOD_COVE), 0xa3, 0xa3, ANY_UMASK, 0xf},
	{FROM(SANDY_BRIDGE, SKYLAKE), 0xc0, 0xc0, 0x01, 0x2},
	{ONLY(SKYLAKE), 0xc6, 0xc6, ANY_UMASK, 0xf},
	{FROM(SANDY_BRIDGE, HASWELL), 0xcd, 0xcd, ANY_UMASK, 0x8},
	{FROM(BROADWELL, SKYLAKE), 0xcd, 0xcd, ANY_UMASK, 0xf},
	{FROM(SANDY_BRIDGE, LION_COVE), 0xd0, 0xdf, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0x03, 0x0a, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0x1f, 0x28, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0x32, 0x32, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0x48, 0x56, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0x60, 0x8b, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0xa8, 0xb0, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0xb7, 0xbd, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0xe0, 0xe6, ANY_UMASK, 0xf},
	{ONLY(ICE_LAKE), 0xef, 0xf4, ANY_UMASK, 0xf},
	{FROM(GOLDEN_COVE, REDWOOD_COVE), 0x2e, 0x2e, ANY_UMASK, ALL},
	{FROM(GOLDEN_COVE, REDWOOD_COVE), 0x3c, 0x3c, ANY_UMASK, ALL},
	{FROM(GOLDEN_COVE, REDWOOD_COVE), 0x01, 0x8f, ANY_UMASK, 0xf},
	{FROM(GOLDEN_COVE, LION_COVE), 0xa4, 0xa4, 0x04, 0x1},
	{FROM(GOLDEN_COVE, LION_COVE), 0xa4, 0xa4, 0x08, 0x1},
	{FROM(GOLDEN_COVE, REDWOOD_COVE), 0xcd, 0xcd, 0x02, 0x1},
	{FROM(GOLDEN_COVE, REDWOOD_COVE), 0xce, 0xce, ANY_UMASK, 0x1},
	{ONLY(LION_COVE), 0x20, 0x20, ANY_UMASK, 0xf},
	{ONLY(LION_COVE), 0x2a, 0x2b, 0x01, 0xf},
	{ONLY(LION_COVE), 0x75, 0x75, 0x01, 0x4},
	{ONLY(LION_COVE), 0xa4, 0xa4, 0x10, 0x8},
	{ONLY(LION_COVE), 0xb1, 0xb1, 0x01, 0x8},
	{ONLY(LION_COVE), 0xcd, 0xcd, 0x01, 0x3fc},
	{ONLY(LION_COVE), 0xcd, 0xcd, 0x02, 0x3},
	{ONLY(LION_COVE), 0xe0, 0xe0, 0x00, 0xf},

	/* Bulldozer's exceptions. For events 000 and 004, the strictest case of the unit mask. */
	{ONLY(BULLDOZER), 0x00, 0x00, ANY_UMASK, 0x08},
	{ONLY(BULLDOZER), 0x03, 0x04, ANY_UMASK, 0x08},
	{ONLY(BULLDOZER), 0x0b, 0x0b, ANY_UMASK, 0x08},
	{ONLY(BULLDOZER), 0x0d, 0x0d, ANY_UMASK, 0x08},
	{ONLY(BULLDOZER), 0x23, 0x23, ANY_UMASK, 0x07},
	{ONLY(BULLDOZER), 0x2d, 0x2d, ANY_UMASK, 0x08},
	{ONLY(BULLDOZER), 0x2e, 0x2e, ANY_UMASK, 0x09},
	{ONLY(BULLDOZER), 0x31, 0x31, ANY_UMASK, 0x07},
	{ONLY(BULLDOZER), 0x43, 0x43, ANY_UMASK, 0x07},
	{ONLY(BULLDOZER), 0x45, 0x46, ANY_UMASK, 0x07},
	{ONLY(BULLDOZER), 0x54, 0x55, ANY_UMASK, 0x07},
	{ONLY(BULLDOZER), 0x8f, 0x8f, ANY_UMASK, 0x01},
	{ONLY(BULLDOZER), 0xdb, 0xdf, ANY_UMASK, 0x3f},
	{ONLY(BULLDOZER), 0x187, 0x188, ANY_UMASK, 0x01},
	{ONLY(BULLDOZER), 0x1c0, 0x1c0, ANY_UMASK, 0x38},
	{ONLY(BULLDOZER), 0x1d6, 0x1d6, ANY_UMASK, 0x3f},
	{ONLY(BULLDOZER), 0x1d8, 0x1d8, ANY_UMASK, 0x3f},
};

/* Bits 7:4 of a Bulldozer event tell the unit that it comes from, and so its counters. */
static const uint8_t bulldozer_units[16] = {
	[0x0 ... 0x1] = 0x38, /* floating point */
	[0x2 ... 0x5] = 0x3f, /* load and store, data cache */
	[0x6 ... 0x9] = 0x07, /* L2 cache, instruction cache */
	[0xc] = 0x3f,         /* execution */
	[0xd] = 0x07,         /* decode */
};

static uint64_t event_number(uint64_t code)
{
	return (code & SELECT_EVENT) | (code & SELECT_AMD_EVENT) >> 24;
}

static uint64_t general_counters(const struct pmu_caps *caps, uint64_t code)
{
	uint64_t event = event_number(code), umask = (code & SELECT_UMASK) >> 8;

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
		if (row->cores & BIT(caps->core) && event >= row->first_event &&
		    event <= row->last_event && (row->umask == ANY_UMASK || row->umask == umask))
			return row->counters;
	return caps->core == CORE_BULLDOZER ? bulldozer_units[event >> 4 & 0xf] : GENERAL_COUNTERS;
}

/* A fixed counter has no edge, invert or counter-mask field. */
static uint64_t intel_counters(const struct pmu_caps *caps, uint64_t code)
{
	uint64_t plain = code & ~SELECT_ANY_THREAD, general = general_counters(caps, code);

	if (plain == CODE_FIXED(0) || plain == CODE(0xc0, 0x00))
		return FIXED(0) | (plain & SELECT_EVENT ? general : 0);
	if (plain == CODE_FIXED(1) || plain == CODE(0x3c, 0x00))
		return FIXED(1) | (plain & SELECT_EVENT ? general : 0);
	if (plain == CODE(0xa4, 0x01) && BIT(caps->core) & FROM(ICE_LAKE, LION_COVE))
		return FIXED(3) | general;
	if (plain == CODE(0xc0, 0x01) && caps->core == CORE_ICE_LAKE)
		return FIXED(0);
	if (!(plain & SELECT_EVENT))
		return plain >= CODE_FIXED(2) && plain <= CODE_FIXED(15) ? FIXED((plain >> 8) - 1)
									 : 0;
	return general;
}

static const char *refusal(const struct pmu_caps *caps, uint64_t code)
{
	if (code & (SELECT_USR | SELECT_OS | SELECT_INT | SELECT_EN))
		return "a raw code has no ring, interrupt or enable bits; use :u and :k";
	if (code & ~caps->select_bits)
		return "its code sets bits that this PMU does not have";
	if (caps->core >= CORE_ZEN && event_number(code) == ZEN_PAIRED_EVENT)
		return "event 003 needs a merged pair of counters, which is not supported";
	if (caps->core == CORE_BULLDOZER && event_number(code) == BULLDOZER_ONE_BIT_EVENT &&
	    count_bits(code & SELECT_UMASK) > 1)
		return "event 031 takes only one bit of its unit mask at a time";
	if (BIT(caps->core) & FROM(K8, JAGUAR) && (code & SELECT_EVENT) >= 0xe0)
		return "northbridge events are not supported";
	return NULL;
}

uint64_t constraint_counters(const struct pmu_caps *caps, uint64_t code, const char **why)
{
	uint64_t counters =
		caps_amd(caps) ? general_counters(caps, code) : intel_counters(caps, code);

	*why = refusal(caps, code);
	if (!*why && !(counters & caps->counters))
		*why = "this PMU lacks the counter that it needs; see 'bareprof list'";
	return *why ? 0 : counters & caps->counters;
}

uint64_t constraint_period(const struct pmu_caps *caps, uint64_t code, uint64_t *step)
{
	bool coarse = caps_quirk(caps, QUIRK_PERIOD_128) &&
		      (code & (SELECT_EVENT | SELECT_UMASK)) == PRECISE_INSTRUCTIONS;

	*step = coarse ? 64 : 1;
	if (coarse)
		return 128;
	return caps_quirk(caps, QUIRK_PERIOD_32) ? 32 : 2;
}

struct matching {
	const uint64_t *allowed;
	uint8_t term_on[64];
	uint64_t tried;
};

/* Gives `term` a free counter, or one whose term can move elsewhere (bipartite matching). */
static bool assign(struct matching *matching, uint8_t term)
{
	uint64_t choices;

	while ((choices = matching->allowed[term] & ~matching->tried)) {
		unsigned counter = (unsigned)__builtin_ctzll(
			choices & ~GENERAL_COUNTERS ? choices & ~GENERAL_COUNTERS : choices);
		uint8_t other = matching->term_on[counter];

		matching->tried |= BIT(counter);
		if (other == NO_TERM || assign(matching, other)) {
			matching->term_on[counter] = term;
			return true;
		}
	}
	return false;
}

bool constraint_place(const uint64_t *allowed, unsigned count, uint8_t *places)
{
	struct matching matching = {.allowed = allowed};

	__builtin_memset(matching.term_on, NO_TERM, sizeof(matching.term_on));
	for (unsigned term = 0; term < count; term++) {
		matching.tried = 0;
		if (!assign(&matching, (uint8_t)term))
			return false;
	}
	for (size_t counter = 0; counter < COUNT_OF(matching.term_on); counter++)
		if (matching.term_on[counter] != NO_TERM)
			places[matching.term_on[counter]] = (uint8_t)counter;
	return true;
}
