/* Defines each generic event, for each core, as a weighted sum of hardware events. */
#include "drivers/pmc/derived.h"

#include "drivers/pmc/registers.h"

#define UNKNOWN_AMD CORES
#define ANY_INTEL   (ONLY(UNKNOWN) | FROM(CORE2, SKYMONT))
#define ANY_AMD     (BIT(UNKNOWN_AMD) | FROM(K8, ZEN5))
#define ONE(...)                             \
	{                                    \
		{                            \
			CODE(__VA_ARGS__), 1 \
		}                            \
	}
#define NONE_OF(...)                                                        \
	{                                                                   \
		{                                                           \
			CODE(__VA_ARGS__) | SELECT_INV | SELECT_CMASK(1), 1 \
		}                                                           \
	}

/* A Pentium 4 event is the event and mask fields of an ESCR. */
#define ESCR(event, mask)                                        \
	{                                                        \
		{                                                \
			(uint64_t)(event) << 25 | (mask) << 9, 1 \
		}                                                \
	}

#define INTEL_CYCLES   CODE(0x3c, 0x00)
#define AMD_CYCLES     CODE(0x76, 0x00)
#define L2_REQUESTS    "L2 requests from the L1 data cache"
#define PAST_L2        "lines for loads and stores, from beyond L2"
#define PAST_L3        "lines for loads and stores, from beyond L3"
#define COUNT_ACCESSES (FROM(SANDY_BRIDGE, LION_COVE) | FROM(GOLDMONT, SKYMONT))
#define NOT_DELIVERED  CODE(0x9c, 0x01)

/* The first row that fits is used. A top-down share with no row is the slots less the others. */
static const struct row {
	enum generic_event event;
	uint64_t cores;
	struct term terms[3];
	const char *meaning;
} rows[] = {
	{GENERIC_CYCLES, ANY_INTEL, ONE(0x3c, 0x00), NULL},
	{GENERIC_CYCLES, ANY_AMD, ONE(0x76, 0x00), NULL},
	{GENERIC_CYCLES, ONLY(NETBURST), ESCR(0x13, 0x1), NULL},
	{GENERIC_INSTRUCTIONS, ANY_INTEL | ANY_AMD, ONE(0xc0, 0x00), NULL},
	{GENERIC_INSTRUCTIONS, ONLY(NETBURST), ESCR(0x02, 0x3), NULL},
	{GENERIC_REFERENCE_CYCLES, ANY_INTEL, {{CODE_FIXED(2), 1}}, NULL},
	{GENERIC_REFERENCE_CYCLES, FROM(ZEN4, ZEN5), ONE(0x120, 0x01), NULL},
	{GENERIC_BUS_CYCLES, FROM(GOLDEN_COVE, LION_COVE) | FROM(TREMONT, SKYMONT), ONE(0x3c, 0x01),
	 "the same as ref-cycles on this core"},
	{GENERIC_BUS_CYCLES, ANY_INTEL, ONE(0x3c, 0x01), NULL},
	{GENERIC_CACHE_REFERENCES, ANY_INTEL, ONE(0x2e, 0x4f), "requests to the last-level cache"},
	{GENERIC_CACHE_REFERENCES, FROM(K8, JAGUAR), ONE(0x7d, 0x07), "requests to the L2 cache"},
	{GENERIC_CACHE_REFERENCES, FROM(ZEN, ZEN5), ONE(0x60, 0xff), "requests to the L2 cache"},
	{GENERIC_CACHE_MISSES, ANY_INTEL, ONE(0x2e, 0x41), "misses in the last-level cache"},
	{GENERIC_CACHE_MISSES, FROM(K8, JAGUAR), ONE(0x7e, 0x07), "misses in the L2 cache"},
	{GENERIC_CACHE_MISSES, FROM(ZEN, ZEN5), ONE(0x64, 0x09), "misses in the L2 cache"},
	{GENERIC_BRANCHES, ANY_INTEL, ONE(0xc4, 0x00), NULL},
	{GENERIC_BRANCHES, ANY_AMD, ONE(0xc2, 0x00),
	 "retired branches, with interrupts and faults"},
	{GENERIC_BRANCHES, ONLY(NETBURST), ESCR(0x06, 0xf), NULL},
	{GENERIC_BRANCH_MISSES, ANY_INTEL, ONE(0xc5, 0x00), NULL},
	{GENERIC_BRANCH_MISSES, ANY_AMD, ONE(0xc3, 0x00), NULL},

	{GENERIC_FRONT_END_STALLS, FROM(NEHALEM, IVY_BRIDGE), NONE_OF(0x0e, 0x01), NULL},
	{GENERIC_FRONT_END_STALLS, FROM(K8, JAGUAR), ONE(0xd0, 0x00), NULL},
	{GENERIC_FRONT_END_STALLS, ONLY(ZEN), ONE(0x87, 0x02), NULL},
	{GENERIC_FRONT_END_STALLS, FROM(ZEN2, ZEN5), ONE(0xa9, 0x00), NULL},
	{GENERIC_BACK_END_STALLS, FROM(NEHALEM, WESTMERE), NONE_OF(0xb1, 0x3f), NULL},
	{GENERIC_BACK_END_STALLS, ONLY(SANDY_BRIDGE), NONE_OF(0xb1, 0x01), NULL},
	{GENERIC_BACK_END_STALLS, FROM(K8, JAGUAR), ONE(0xd1, 0x00), NULL},
	{GENERIC_BACK_END_STALLS, ONLY(ZEN), ONE(0x87, 0x01), NULL},

	{GENERIC_L1D_MISSES, FROM(NEHALEM, REDWOOD_COVE), ONE(0x51, 0x01), NULL},
	{GENERIC_L1D_MISSES, ONLY(LION_COVE), ONE(0x51, 0x04), NULL},
	{GENERIC_L1D_MISSES, FROM(GOLDMONT, GRACEMONT), ONE(0xd1, 0x08),
	 "retired loads that missed L1"},
	{GENERIC_L1D_MISSES, FROM(CRESTMONT, SKYMONT), ONE(0xd1, 0x40),
	 "retired loads that missed L1"},
	{GENERIC_L1D_MISSES, FROM(K8, JAGUAR), ONE(0x41, 0x01), "misses in the L1 data cache"},
	{GENERIC_L1D_MISSES, FROM(ZEN, ZEN2), ONE(0x60, 0xc8), L2_REQUESTS},
	{GENERIC_L1D_MISSES, FROM(ZEN3, ZEN4), ONE(0x60, 0xe8), L2_REQUESTS},
	{GENERIC_L1D_MISSES, ONLY(ZEN5), ONE(0x60, 0xe0), L2_REQUESTS},
	{GENERIC_DTLB_MISSES, FROM(NEHALEM, SANDY_BRIDGE), ONE(0x08, 0x02), NULL},
	{GENERIC_DTLB_MISSES, ONLY(IVY_BRIDGE), ONE(0x08, 0x82), NULL},
	{GENERIC_DTLB_MISSES, FROM(HASWELL, ICE_LAKE) | FROM(GOLDMONT_PLUS, SKYMONT),
	 ONE(0x08, 0x0e), NULL},
	{GENERIC_DTLB_MISSES, FROM(GOLDEN_COVE, LION_COVE), ONE(0x12, 0x0e), NULL},
	{GENERIC_DTLB_MISSES, FROM(ZEN, ZEN5), ONE(0x45, 0xf0),
	 "loads and stores that missed both TLBs"},
	{GENERIC_ITLB_MISSES, FROM(NEHALEM, IVY_BRIDGE), ONE(0x85, 0x02), NULL},
	{GENERIC_ITLB_MISSES, FROM(HASWELL, ICE_LAKE) | FROM(GOLDMONT_PLUS, SKYMONT),
	 ONE(0x85, 0x0e), NULL},
	{GENERIC_ITLB_MISSES, FROM(GOLDEN_COVE, LION_COVE), ONE(0x11, 0x0e), NULL},
	{GENERIC_ITLB_MISSES, FROM(ZEN, ZEN5), ONE(0x85, 0xff), NULL},

	{GENERIC_L1D_LOADS, FROM(NEHALEM, WESTMERE), ONE(0x0b, 0x01), NULL},
	{GENERIC_L1D_LOADS, COUNT_ACCESSES, ONE(0xd0, 0x81), NULL},
	{GENERIC_L1D_LOADS, FROM(K8, ZEN2), ONE(0x40, 0x00), "loads and stores"},
	{GENERIC_L1D_LOADS, FROM(ZEN3, ZEN5), ONE(0x29, 0x05), "dispatched loads"},
	{GENERIC_L1D_STORES, FROM(NEHALEM, WESTMERE), ONE(0x0b, 0x02), NULL},
	{GENERIC_L1D_STORES, COUNT_ACCESSES, ONE(0xd0, 0x82), NULL},
	{GENERIC_L1D_STORES, FROM(ZEN, ZEN5), ONE(0x29, 0x06), "dispatched stores"},
	{GENERIC_L1I_LOADS, FROM(NEHALEM, WESTMERE) | FROM(BONNELL, SKYMONT), ONE(0x80, 0x03),
	 NULL},
	{GENERIC_L1I_LOADS, FROM(K8, ZEN2), ONE(0x80, 0x00), NULL},
	{GENERIC_L1I_LOADS, FROM(ZEN3, ZEN5), ONE(0x18e, 0x1f), NULL},
	{GENERIC_L1I_MISSES, FROM(NEHALEM, BROADWELL) | FROM(BONNELL, SKYMONT), ONE(0x80, 0x02),
	 NULL},
	{GENERIC_L1I_MISSES, FROM(SKYLAKE, ICE_LAKE), ONE(0x83, 0x02), NULL},
	{GENERIC_L1I_MISSES, FROM(GOLDEN_COVE, LION_COVE), ONE(0x24, 0xe4), NULL},
	{GENERIC_L1I_MISSES, FROM(K8, ZEN2), ONE(0x81, 0x00), NULL},
	{GENERIC_L1I_MISSES, FROM(ZEN3, ZEN5), ONE(0x18e, 0x18), NULL},
	{GENERIC_LLC_LOADS, FROM(IVY_BRIDGE, LION_COVE) | FROM(TREMONT, GRACEMONT), ONE(0xd1, 0x10),
	 NULL},
	{GENERIC_LLC_LOADS, FROM(CRESTMONT, SKYMONT), ONE(0xd1, 0x80), NULL},
	{GENERIC_LLC_LOADS, ONLY(ZEN2), ONE(0x43, 0x5a), PAST_L2},
	{GENERIC_LLC_LOADS, ONLY(ZEN3), ONE(0x43, 0x5e), PAST_L2},
	{GENERIC_LLC_LOADS, FROM(ZEN4, ZEN5), ONE(0x43, 0xde), PAST_L2},
	{GENERIC_LLC_LOAD_MISSES, FROM(NEHALEM, WESTMERE), ONE(0xcb, 0x10), NULL},
	{GENERIC_LLC_LOAD_MISSES, FROM(IVY_BRIDGE, LION_COVE), ONE(0xd1, 0x20), NULL},
	{GENERIC_LLC_LOAD_MISSES, FROM(TREMONT, GRACEMONT), ONE(0xd1, 0x80),
	 "retired loads from memory"},
	{GENERIC_LLC_LOAD_MISSES, FROM(CRESTMONT, SKYMONT), ONE(0x2e, 0x41),
	 "requests of any kind that missed the last-level cache"},
	{GENERIC_LLC_LOAD_MISSES, ONLY(ZEN2), ONE(0x43, 0x58),
	 "lines for loads and stores, from memory or another die"},
	{GENERIC_LLC_LOAD_MISSES, ONLY(ZEN3), ONE(0x43, 0x5c), PAST_L3},
	{GENERIC_LLC_LOAD_MISSES, FROM(ZEN4, ZEN5), ONE(0x43, 0xdc), PAST_L3},
	{GENERIC_LLC_STORES, FROM(HASWELL, LION_COVE), ONE(0x24, 0x22), NULL},
	{GENERIC_DTLB_LOADS, FROM(NEHALEM, WESTMERE), ONE(0x0b, 0x01), NULL},
	{GENERIC_DTLB_LOADS, COUNT_ACCESSES, ONE(0xd0, 0x81), NULL},
	{GENERIC_DTLB_LOADS, FROM(ZEN, ZEN5), ONE(0x45, 0xff),
	 "loads and stores that missed the first TLB"},
	{GENERIC_DTLB_STORE_MISSES, FROM(SANDY_BRIDGE, IVY_BRIDGE), ONE(0x49, 0x02), NULL},
	{GENERIC_DTLB_STORE_MISSES, FROM(HASWELL, ICE_LAKE) | FROM(GOLDMONT_PLUS, SKYMONT),
	 ONE(0x49, 0x0e), NULL},
	{GENERIC_DTLB_STORE_MISSES, FROM(GOLDEN_COVE, LION_COVE), ONE(0x13, 0x0e), NULL},
	{GENERIC_ITLB_LOADS, FROM(SANDY_BRIDGE, IVY_BRIDGE), ONE(0x85, 0x10), NULL},
	{GENERIC_ITLB_LOADS, FROM(HASWELL, BROADWELL), ONE(0x85, 0x60), NULL},
	{GENERIC_ITLB_LOADS, FROM(SKYLAKE, ICE_LAKE) | FROM(CRESTMONT, SKYMONT), ONE(0x85, 0x20),
	 NULL},
	{GENERIC_ITLB_LOADS, FROM(GOLDEN_COVE, REDWOOD_COVE), ONE(0x11, 0x20), NULL},
	{GENERIC_ITLB_LOADS, FROM(K8, ZEN5), ONE(0x84, 0x00), NULL},

	{GENERIC_SLOTS, FROM(SANDY_BRIDGE, SKYLAKE) | ONLY(TREMONT), {{INTEL_CYCLES, 4}}, NULL},
	{GENERIC_SLOTS, FROM(ICE_LAKE, LION_COVE), ONE(0xa4, 0x01), NULL},
	{GENERIC_SLOTS, ONLY(GRACEMONT), {{INTEL_CYCLES, 5}}, NULL},
	{GENERIC_SLOTS, ONLY(CRESTMONT), {{INTEL_CYCLES, 6}}, NULL},
	{GENERIC_SLOTS, ONLY(SKYMONT), {{INTEL_CYCLES, 8}}, NULL},
	{GENERIC_SLOTS, ONLY(ZEN4), {{AMD_CYCLES, 6}}, NULL},
	{GENERIC_SLOTS, ONLY(ZEN5), {{AMD_CYCLES, 8}}, NULL},
	{GENERIC_RETIRING, FROM(SANDY_BRIDGE, LION_COVE) | ONLY(SKYMONT), ONE(0xc2, 0x02), NULL},
	{GENERIC_RETIRING, FROM(TREMONT, GRACEMONT), ONE(0xc2, 0x00), NULL},
	{GENERIC_RETIRING, ONLY(CRESTMONT), ONE(0x72, 0x00), NULL},
	{GENERIC_RETIRING, FROM(ZEN4, ZEN5), ONE(0xc1, 0x00), NULL},
	{GENERIC_BAD_SPECULATION,
	 FROM(SANDY_BRIDGE, BROADWELL),
	 {{CODE(0x0e, 0x01), 1}, {CODE(0xc2, 0x02), -1}, {CODE(0x0d, 0x03) | SELECT_CMASK(1), 4}},
	 NULL},
	{GENERIC_BAD_SPECULATION,
	 ONLY(SKYLAKE),
	 {{CODE(0x0e, 0x01), 1}, {CODE(0xc2, 0x02), -1}, {CODE(0x0d, 0x01), 4}},
	 NULL},
	{GENERIC_BAD_SPECULATION, ONLY(TREMONT), ONE(0x73, 0x06), NULL},
	{GENERIC_BAD_SPECULATION, FROM(CRESTMONT, SKYMONT), ONE(0x73, 0x00), NULL},
	{GENERIC_BAD_SPECULATION,
	 FROM(ZEN4, ZEN5),
	 {{CODE(0xaa, 0x07), 1}, {CODE(0xc1, 0x00), -1}},
	 NULL},
	{GENERIC_FRONT_END_BOUND,
	 FROM(SANDY_BRIDGE, SKYLAKE) | ONLY(LION_COVE) | ONLY(SKYMONT),
	 {{NOT_DELIVERED, 1}},
	 NULL},
	{GENERIC_FRONT_END_BOUND,
	 ONLY(ICE_LAKE),
	 {{NOT_DELIVERED, 1}, {CODE(0x0d, 0x10), -1}},
	 NULL},
	{GENERIC_FRONT_END_BOUND,
	 FROM(GOLDEN_COVE, REDWOOD_COVE),
	 {{NOT_DELIVERED, 1}, {CODE(0xad, 0x10), -1}},
	 NULL},
	{GENERIC_FRONT_END_BOUND, FROM(TREMONT, CRESTMONT), ONE(0x71, 0x00), NULL},
	{GENERIC_FRONT_END_BOUND, FROM(ZEN4, ZEN5), ONE(0x1a0, 0x01), NULL},
	{GENERIC_BACK_END_BOUND,
	 ONLY(ICE_LAKE),
	 {{CODE(0xa4, 0x02), 1}, {CODE(0x0d, 0x01) | SELECT_CMASK(1) | SELECT_EDGE, 5}},
	 NULL},
	{GENERIC_BACK_END_BOUND, FROM(GOLDEN_COVE, LION_COVE) | ONLY(SKYMONT), ONE(0xa4, 0x02),
	 NULL},
	{GENERIC_BACK_END_BOUND, FROM(TREMONT, CRESTMONT), ONE(0x74, 0x00), NULL},
	{GENERIC_BACK_END_BOUND, FROM(ZEN4, ZEN5), ONE(0x1a0, 0x1e), NULL},
};

/* `withdrawn` is the bit with which CPUID says that an architectural event does not work. */
static const struct {
	uint32_t withdrawn;
	const char *meaning;
} generics[GENERIC_EVENTS] = {
	[GENERIC_CYCLES] = {BIT(0), "core cycles, while not halted"},
	[GENERIC_INSTRUCTIONS] = {BIT(1), "retired instructions"},
	[GENERIC_REFERENCE_CYCLES] = {0, "cycles at the nominal clock rate, while not halted"},
	[GENERIC_BUS_CYCLES] = {BIT(2), "cycles of the bus or crystal clock, while not halted"},
	[GENERIC_CACHE_REFERENCES] = {BIT(3), NULL},
	[GENERIC_CACHE_MISSES] = {BIT(4), NULL},
	[GENERIC_BRANCHES] = {BIT(5), "retired branches, taken or not"},
	[GENERIC_BRANCH_MISSES] = {BIT(6), "retired branches that were mispredicted"},
	[GENERIC_FRONT_END_STALLS] = {0, "cycles in which the front end gave nothing"},
	[GENERIC_BACK_END_STALLS] = {0, "cycles in which the back end was stalled"},
	[GENERIC_L1D_MISSES] = {0, "lines brought into the L1 data cache"},
	[GENERIC_DTLB_MISSES] = {0, "page walks for loads"},
	[GENERIC_ITLB_MISSES] = {0, "page walks for instruction fetches"},
	[GENERIC_L1D_LOADS] = {0, "retired loads"},
	[GENERIC_L1D_STORES] = {0, "retired stores"},
	[GENERIC_L1I_LOADS] = {0, "fetches from the instruction cache"},
	[GENERIC_L1I_MISSES] = {0, "misses in the instruction cache"},
	[GENERIC_LLC_LOADS] = {0, "retired loads that missed L2"},
	[GENERIC_LLC_LOAD_MISSES] = {0, "retired loads that missed L3"},
	[GENERIC_LLC_STORES] = {0, "requests for stores that missed L2"},
	[GENERIC_DTLB_LOADS] = {0, "retired loads"},
	[GENERIC_DTLB_STORE_MISSES] = {0, "page walks for stores"},
	[GENERIC_ITLB_LOADS] = {0, "fetches that only the second TLB could translate"},
	[GENERIC_SLOTS] = {0, "chances to issue an operation"},
	[GENERIC_RETIRING] = {0, "slots whose operation retired"},
	[GENERIC_BAD_SPECULATION] = {0, "slots lost to wrong speculation"},
	[GENERIC_FRONT_END_BOUND] = {0, "slots that the front end left empty"},
	[GENERIC_BACK_END_BOUND] = {0, "slots that the back end could not take"},
};

static const struct row *find_row(const struct pmu_caps *caps, enum generic_event event)
{
	unsigned core = caps_amd(caps) && caps->core == CORE_UNKNOWN ? UNKNOWN_AMD : caps->core;

	/* A hypervisor may give a Pentium 4's model number to an architectural PMU. */
	if (core == CORE_NETBURST && caps->kind == PMU_INTEL)
		core = CORE_UNKNOWN;
	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
		if (row->event == event && row->cores & BIT(core))
			return row;
	return NULL;
}

unsigned derived_terms(const struct derived_event *derived)
{
	unsigned count = 0;

	while (count < DERIVED_MAX_TERMS && derived->terms[count].factor)
		count++;
	return count;
}

static void add_term(struct derived_event *derived, uint64_t code, int32_t factor)
{
	unsigned count = derived_terms(derived), at = 0;

	while (at < count && derived->terms[at].code != code)
		at++;
	derived->terms[at].code = code;
	derived->terms[at].factor += factor;
	if (at < count && !derived->terms[at].factor) {
		derived->terms[at] = derived->terms[count - 1];
		derived->terms[count - 1].factor = 0;
	}
}

static void add_row(struct derived_event *derived, const struct row *row, int32_t sign)
{
	for (size_t i = 0; row && i < COUNT_OF(row->terms) && row->terms[i].factor; i++)
		add_term(derived, row->terms[i].code, sign * row->terms[i].factor);
}

const char *derived_generic(const struct pmu_caps *caps, enum generic_event event,
			    struct derived_event *derived)
{
	const struct row *row = find_row(caps, event), *slots = find_row(caps, GENERIC_SLOTS);

	if (!row && !(event > GENERIC_SLOTS && slots))
		return "this core has no such event; see 'bareprof list'";
	if (caps->kind == PMU_INTEL && caps->missing_events & generics[event].withdrawn)
		return "the CPU marks this event as missing; see 'bareprof list'";
	*derived = (struct derived_event){.meaning = row && row->meaning ? row->meaning
									 : generics[event].meaning};
	add_row(derived, row ? row : slots, 1);
	for (enum generic_event share = GENERIC_RETIRING; !row && share < GENERIC_EVENTS; share++)
		add_row(derived, find_row(caps, share), -1);
	return NULL;
}

/* A hybrid whose E-cores are off has no core ID, and all of its cores are P-cores. */
static bool is_for_model(const struct pmu_caps *caps, const struct event_code *code)
{
	uint32_t family = code->cpu >> 24, first_model = code->cpu >> 16 & 0xff;
	uint32_t type = code->cpu >> 8 & 0xff, generation = code->cpu & 0xff;

	if (!family || family != (caps->family | (caps_amd(caps) ? CORE_AMD_FAMILY : 0)) ||
	    caps->model - first_model > code->more_models ||
	    code->other_steppings & BIT(min_u64(caps->stepping, EVENT_LAST_STEPPING)))
		return false;
	if (!caps->core_id)
		return !type || type == CORE_ID_CORE;
	return type == caps->core_id >> 24 && (!generation || generation == (caps->core_id & 0xff));
}

bool derived_code(const struct pmu_caps *caps, const struct event *event, struct event_code *code)
{
	*code = (struct event_code){.config = event->config, .config1 = event->config1};
	for (size_t i = 0; i < EVENT_MAX_CODES && event->codes[i].cpu; i++) {
		*code = event->codes[i];
		if (code->cpu == caps_cpu(caps) || is_for_model(caps, code) ||
		    (code->cpu == CORE_ANY_INTEL && caps->kind == PMU_INTEL))
			return true;
	}
	return !code->cpu;
}

const char *derived_find(const struct pmu_caps *caps, const struct event *event,
			 struct derived_event *derived)
{
	struct event_code code;

	if (event->source == EVENT_GENERIC && event->config < GENERIC_EVENTS)
		return derived_generic(caps, (enum generic_event)event->config, derived);
	if (event->source != EVENT_RAW)
		return "no counter counts this kind of event";
	if (!derived_code(caps, event, &code))
		return "this name belongs to other CPUs; see 'bareprof list' for this one's";
	if (caps->kind == PMU_NETBURST)
		return "the Pentium 4 has only cycles, instructions and branches";
	*derived = (struct derived_event){
		.terms = {{code.config, 1}}, .counters = code.counters, .config1 = code.config1};
	return NULL;
}
