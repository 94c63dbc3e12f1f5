/* PEBS from Haswell on: which codes it samples, and what its records mean. */
#include "drivers/pmc/precise_format.h"
#include "drivers/pmc/registers.h"

#define CAPABILITY_PEBS_FORMAT(bits) ((unsigned)((bits) >> 8 & 0xf))
#define CAPABILITY_PEBS_BASELINE     BIT(14)
#define LAST_FORMAT                  6

#define SMALL_CORES FROM(TREMONT, SKYMONT)

#define LOAD_LATENCY        CODE(0xcd, 0x01)
#define STORE_LATENCY       CODE(0xcd, 0x02)
#define SMALL_LOAD_LATENCY  CODE(0xd0, 0x05)
#define SMALL_STORE_LATENCY CODE(0xd0, 0x06)
#define ALL_STORES          CODE(0xd0, 0x82)
#define LOADS_AUXILIARY     CODE(0x03, 0x82)

/* No core retires 16 of anything in a cycle, so an event with these bits counts cycles. */
#define EVERY_CYCLE (SELECT_INV | SELECT_CMASK(16))

static bool is_one_of(const struct pmu_caps *caps, uint64_t cores)
{
	return BIT(caps->core) & cores;
}

unsigned pebs_format(const struct pmu_caps *caps, uint64_t capabilities)
{
	unsigned format = CAPABILITY_PEBS_FORMAT(capabilities);

	if (is_one_of(caps, FROM(HASWELL, SKYLAKE)))
		return format == 2 || format == 3 ? format : 0;
	return is_one_of(caps, FROM(ICE_LAKE, LION_COVE) | SMALL_CORES) &&
			       capabilities & CAPABILITY_PEBS_BASELINE &&
			       format >= PEBS_FIRST_ADAPTIVE && format <= LAST_FORMAT
		       ? format
		       : 0;
}

static const char *memory_event(const struct pmu_caps *caps, const struct event *event,
				struct derived_event *derived)
{
	bool loads = event->config == ACCESS_LOAD;
	uint64_t code = loads ? LOAD_LATENCY : STORE_LATENCY;

	if (caps->core == CORE_TREMONT)
		return "this core does not sample the latency of loads and stores";
	if (is_one_of(caps, SMALL_CORES))
		code = loads ? SMALL_LOAD_LATENCY : SMALL_STORE_LATENCY;
	else if (!loads && caps->core < CORE_GOLDEN_COVE)
		code = ALL_STORES;
	*derived = (struct derived_event){.terms = {{code, 1}}, .config1 = event->config1};
	return NULL;
}

/* Before adaptive PEBS, only events of retirement are precise, and only on general counters. */
static const char *fit_fixed_format(const struct pmu_caps *caps, uint64_t *code)
{
	uint64_t event;

	if (*code == CODE(0x3c, 0) || *code == CODE_FIXED(1))
		*code = (caps->core == CORE_SKYLAKE ? CODE(0xc0, 0) : CODE(0xc2, 0x01)) |
			EVERY_CYCLE;
	else if (*code == CODE(0xc0, 0) || *code == CODE_FIXED(0))
		*code = CODE(0xc0, 0x01);
	else if (*code == CODE(0xc4, 0) || *code == CODE(0xc5, 0))
		*code |= CODE(0, 0x04);
	event = *code & SELECT_EVENT;
	return event >= 0xc0 && event <= 0xd4
		       ? NULL
		       : "on this core, only cycles and events of retirement "
			 "can be sampled precisely";
}

const char *pebs_event(const struct pmu_caps *caps, unsigned format, const struct event *event,
		       struct derived_event *derived)
{
	const char *why = event->source == EVENT_MEMORY ? memory_event(caps, event, derived)
							: derived_find(caps, event, derived);

	if (why || derived_terms(derived) > 1)
		return why ? why : "on this core it is computed from other events";
	/* Golden Cove tells the source of a load only while another counter has this event. */
	if (caps->core == CORE_GOLDEN_COVE && derived->terms[0].code == LOAD_LATENCY)
		derived->terms[1] = (struct term){LOADS_AUXILIARY, 1};
	return format < PEBS_FIRST_ADAPTIVE ? fit_fixed_format(caps, &derived->terms[0].code)
					    : NULL;
}

uint64_t pebs_counters(const struct pmu_caps *caps, unsigned format, uint64_t code)
{
	if (format < PEBS_FIRST_ADAPTIVE)
		return 0xf;
	if (is_one_of(caps, SMALL_CORES))
		return code == SMALL_LOAD_LATENCY ? 0x3 : UINT64_MAX;
	if (is_one_of(caps, FROM(GOLDEN_COVE, REDWOOD_COVE)) &&
	    (code == LOAD_LATENCY || (code & SELECT_EVENT) == 0xc0))
		return ~BIT(0);
	return UINT64_MAX;
}

/* An adaptive record has 4 words of its own, 4 for memory and 18 for the registers. */
size_t pebs_record_words(unsigned format, uint64_t groups)
{
	if (format < PEBS_FIRST_ADAPTIVE)
		return 22 + format;
	return 4U + (groups & PEBS_GROUP_MEMORY ? 4U : 0) +
	       (groups & PEBS_GROUP_REGISTERS ? 18U : 0);
}

#define FROM_PEER              \
	{                      \
		SOURCE_PEER, 0 \
	}
#define HITM                                 \
	{                                    \
		SOURCE_PEER, ACCESS_MODIFIED \
	}
#define REMOTE_PEER                        \
	{                                  \
		SOURCE_PEER, ACCESS_REMOTE \
	}
#define REMOTE_HITM                                          \
	{                                                    \
		SOURCE_PEER, ACCESS_REMOTE | ACCESS_MODIFIED \
	}
#define REMOTE_DRAM                        \
	{                                  \
		SOURCE_DRAM, ACCESS_REMOTE \
	}
#define L3                   \
	{                    \
		SOURCE_L3, 0 \
	}
#define DRAM                   \
	{                      \
		SOURCE_DRAM, 0 \
	}
#define FIRST_SIX {0}, {SOURCE_L1, 0}, {SOURCE_FILL_BUFFER, 0}, {SOURCE_L2, 0}, L3, L3
#define DEVICES                    \
	{SOURCE_UNCACHED, 0},      \
	{                          \
		SOURCE_UNCACHED, 0 \
	}

/* The meaning of the source field. Caches beyond L3, such as embedded DRAM, count as DRAM. */
static const struct encoding {
	uint64_t cores;
	uint8_t source_mask, walk_bit, lock_bit;
	struct pebs_source sources[PEBS_SOURCES + 1];
} encodings[] = {
	/* clang-format off */
	{FROM(HASWELL, BROADWELL), 0xf, 4, 5,
	 {FIRST_SIX, L3, HITM, REMOTE_PEER, REMOTE_HITM, DRAM, REMOTE_DRAM, DRAM, REMOTE_DRAM,
	  DEVICES}},
	{FROM(SKYLAKE, REDWOOD_COVE), 0xf, 4, 5,
	 {FIRST_SIX, L3, HITM, DRAM, REMOTE_DRAM, DRAM, REMOTE_DRAM, REMOTE_PEER, REMOTE_HITM,
	  DEVICES}},
	{ONLY(LION_COVE), 0xff, 10, 11,
	 {[1] = {SOURCE_L1, 0}, {SOURCE_L1, 0}, {SOURCE_FILL_BUFFER, 0}, [5] = {SOURCE_L2, 0},
	  {SOURCE_FILL_BUFFER, 0}, [8] = L3, [0xc] = FROM_PEER, HITM, [0xf] = HITM, DRAM, DRAM}},
	{ONLY(GRACEMONT), 0xf, 5, 4,
	 {FIRST_SIX, HITM, HITM, FROM_PEER, REMOTE_HITM, DRAM, REMOTE_DRAM, DRAM, REMOTE_DRAM,
	  DEVICES}},
	{UINT64_MAX, 0xf, 6, 5, /* Crestmont and Skymont */
	 {FIRST_SIX, L3, FROM_PEER, HITM, REMOTE_HITM, DRAM, REMOTE_DRAM, REMOTE_PEER, REMOTE_HITM,
	  DEVICES}},
	/* clang-format on */
};

/* From Golden Cove and Gracemont, the latency of the cache is one of several in the field. */
static void add_latency(const struct pmu_caps *caps, struct pebs_decoder *decoder)
{
	const struct encoding *encoding = encodings;
	bool is_shared = caps->core >= CORE_GOLDEN_COVE;

	while (!is_one_of(caps, encoding->cores))
		encoding++;
	decoder->sources = encoding->sources;
	decoder->source_mask = encoding->source_mask;
	decoder->walk_mask = 1U << encoding->walk_bit;
	decoder->lock_mask = 1U << encoding->lock_bit;
	decoder->latency_shift = is_shared ? 32 : 0;
	decoder->latency_mask = is_shared ? UINT16_MAX : UINT32_MAX;
}

/* Events D0 to D4 give an address. Bit 1 of D0's unit mask stands for stores. */
struct pebs_decoder pebs_decoder(const struct pmu_caps *caps, uint64_t code)
{
	static const struct pebs_source unknown,
		hit_or_not[] = {{SOURCE_L1_MISS, 0}, {SOURCE_L1, 0}};
	uint64_t event = code & SELECT_EVENT;
	bool stores = (event == 0xd0 || event == 0xcd) && code & CODE(0, 0x02);
	struct pebs_decoder decoder = {.sources = &unknown};

	if (event != 0xcd && (event < 0xd0 || event > 0xd4))
		return decoder;
	decoder.address_mask = UINT64_MAX;
	decoder.flags = stores ? ACCESS_STORE : ACCESS_LOAD;
	if (event == 0xcd || code == SMALL_LOAD_LATENCY || code == SMALL_STORE_LATENCY) {
		add_latency(caps, &decoder);
	} else if (stores && !is_one_of(caps, SMALL_CORES)) {
		decoder.sources = hit_or_not;
		decoder.source_mask = 1;
	}
	return decoder;
}
