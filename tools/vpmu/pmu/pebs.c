/* PEBS: the fixed records of formats 2 and 3, and the adaptive ones of formats 4 and 5. */
#include "tools/vpmu/pmu/internal.h"

#define MSR_PEBS_DATA_CFG 0x3f2

#define FIRST_ADAPTIVE   4
#define FIXED_FORMAT_ALL UINT64_C(0xf0000000f) /* four counters, and load latency for each */
#define LATENCY_ENABLES  32

#define GROUP_MEMORY    BIT(0)
#define GROUP_REGISTERS BIT(1)
#define GROUP_VECTORS   BIT(2)
#define GROUP_BRANCHES  BIT(3)
#define GROUP_BITS      UINT64_C(0xff00000f)
#define VECTOR_WORDS    32
#define RECORD_WORDS    (4 + 4 + 18 + VECTOR_WORDS + 3 * 256)

#define DS_INDEX  0x28
#define DS_RESETS 0x40

#define CODE_LOAD_AUXILIARY 0x8203

struct record {
	size_t size;
	uint64_t words[RECORD_WORDS];
};

static bool is_adaptive(const struct pmu *pmu)
{
	return pmu->model->pebs_format >= FIRST_ADAPTIVE;
}

uint64_t pebs_capabilities(const struct pmu *pmu)
{
	const uint64_t is_trap = BIT(6), has_registers = BIT(7), baseline = BIT(14);

	if (!pmu->model->pebs_format)
		return 0;
	return is_trap | has_registers | pmu->model->pebs_format << 8 |
	       (is_adaptive(pmu) ? baseline : 0);
}

enum outcome pebs_access(struct pmu *pmu, struct msr_access *access)
{
	struct precise *precise = &pmu->precise;
	uint64_t all = pmu->core->general | (uint64_t)pmu->core->fixed << FIRST_FIXED;

	if (access->msr == MSR_DS_AREA)
		return access_lenient(access, &precise->ds_area, UINT64_MAX);
	if (access->msr == MSR_PEBS_ENABLE)
		return access_strict(access, &precise->pebs_enable,
				     is_adaptive(pmu) ? all : FIXED_FORMAT_ALL);
	if (access->msr == MSR_PEBS_LOAD_LATENCY)
		return access_strict(access, &precise->latency_threshold, UINT16_MAX);
	if (access->msr == MSR_PEBS_DATA_CFG && is_adaptive(pmu))
		return access_strict(access, &precise->data_configuration, GROUP_BITS);
	return ACCESS_UNCLAIMED;
}

/* The load latency event counts only along with PEBS. Under a low threshold, every load counts. */
static enum event latency_event(const struct pmu *pmu, uint64_t counter)
{
	const struct precise *precise = &pmu->precise;
	uint64_t needed = BIT(counter) | (is_adaptive(pmu) ? 0 : BIT(counter + LATENCY_ENABLES));

	if ((precise->pebs_enable & needed) != needed)
		return EVENT_NONE;
	return precise->latency_threshold < pmu->model->uarch->latency[SOURCE_L1]
		       ? EVENT_LOADS
		       : EVENT_SLOW_LOADS;
}

void pebs_configure(struct pmu *pmu)
{
	struct precise *precise = &pmu->precise;

	precise->counters = precise->pebs_enable & (is_adaptive(pmu) ? UINT64_MAX : UINT32_MAX);
	precise_disarm(pmu, ~precise->counters);
	FOR_EACH_BIT(i, pmu->core->general)
		if (pmu->counters[i].event == EVENT_SLOW_LOADS)
			pmu->counters[i].event = latency_event(pmu, i);
}

static void put(struct record *record, uint64_t word)
{
	record->words[record->size++] = word;
}

/* Golden Cove tells a load's source only while another counter has this event. */
static bool lacks_auxiliary(const struct pmu *pmu)
{
	if (pmu->model->version != 5 || core_is_efficient(pmu->core))
		return false;
	FOR_EACH_BIT(i, pmu->core->general & pmu->global_control)
		if ((uint16_t)pmu->counters[i].select == CODE_LOAD_AUXILIARY)
			return false;
	return true;
}

/* How each kind of core encodes a source, and the bits for a walk and for a lock. */
static const struct encoding {
	uint8_t sources[SOURCE_COUNT], fill_buffer, walked, locked;
} cove = {{1, 3, 4, 0xa, 7}, 2, 4, 5}, gracemont = {{1, 3, 4, 0xa, 6}, 2, 5, 4},
  skymont = {{1, 3, 4, 0xa, 8}, 2, 6, 5}, lion_cove = {{1, 5, 8, 0x11, 0xd}, 3, 10, 11};

static uint64_t data_source(const struct pmu *pmu, const struct retirement *retirement)
{
	const struct access *access = retirement->access;
	bool is_small = core_is_efficient(pmu->core);
	const struct encoding *encoding = is_small ? &gracemont : &cove;
	enum source source = precise_source(access);

	if (pmu->model->version >= 6)
		encoding = is_small ? &skymont : &lion_cove;

	bool waited = source == SOURCE_L1 && !access->tlb_missed &&
		      access->latency > pmu->model->uarch->latency[SOURCE_L1];

	return (waited ? encoding->fill_buffer : encoding->sources[source]) |
	       (uint64_t)access->walked << encoding->walked |
	       (uint64_t)retirement->is_locked << encoding->locked;
}

/* Only the latency events give a source and a latency. Other stores say whether they hit L1. */
static void put_memory(struct record *record, const struct pmu *pmu, const struct counter *counter,
		       const struct retirement *retirement)
{
	const struct access *access = retirement->access;
	uint16_t code = (uint16_t)counter->select;
	uint64_t source = 0, latency = 0;

	if (access && ((uint8_t)code == 0xcd || code == 0x05d0 || code == 0x06d0)) {
		bool is_store = counter->event == EVENT_STORES;

		source = !is_store && lacks_auxiliary(pmu) ? 0 : data_source(pmu, retirement);
		latency = min_u64(access->latency, UINT16_MAX);
	} else if (access && counter->event == EVENT_STORES) {
		source = access->source == SOURCE_L1;
	}
	put(record, access ? access->address : 0);
	put(record, source);
	put(record, is_adaptive(pmu) ? latency << 32 | latency : latency);
}

static void put_registers(struct record *record, const struct retirement *retirement,
			  const uint8_t order[8])
{
	put(record, retirement->flags);
	put(record, retirement->next);
	for (size_t i = 0; i < 16; i++)
		put(record, retirement->registers[i < 8 ? order[i] : i]);
}

/* Format 2 holds the global status, and later ones the counters that the record is for. */
static void make_fixed(struct record *record, const struct pmu *pmu, unsigned counter,
		       const struct retirement *retirement)
{
	put_registers(record, retirement, (const uint8_t[]){0, 3, 1, 2, 6, 7, 5, 4});
	put(record, BIT(counter) | (pmu->model->pebs_format == 2 ? pmu->status : 0));
	put_memory(record, pmu, &pmu->counters[counter], retirement);
	put(record, retirement->instruction);
	put(record, 0); /* no transaction */
	if (pmu->model->pebs_format == 3)
		put(record, retirement->tsc);
}

static void put_branches(struct record *record, const struct pmu *pmu, uint64_t count)
{
	const struct lbr *lbr = &pmu->lbr;

	for (size_t age = 0; age < count; age++) {
		struct lbr_entry entry = age < lbr->depth
						 ? lbr->entries[(lbr->top - age) % lbr->depth]
						 : (struct lbr_entry){0};

		put(record, entry.from);
		put(record, entry.to);
		put(record, entry.info);
	}
}

/* The vector registers are written as zeros. */
static void make_adaptive(struct record *record, const struct pmu *pmu, unsigned counter,
			  const struct retirement *retirement)
{
	bool wants_groups =
		counter < FIRST_FIXED
			? pmu->counters[counter].select & SELECT_ADAPTIVE
			: pmu->fixed_control >> 4 * (counter - FIRST_FIXED) & FIXED_ADAPTIVE;
	uint64_t groups = wants_groups ? pmu->precise.data_configuration : 0;

	put(record, groups);
	put(record, retirement->instruction);
	put(record, BIT(counter));
	put(record, retirement->tsc);
	if (groups & GROUP_MEMORY) {
		put_memory(record, pmu, &pmu->counters[counter], retirement);
		put(record, 0);
	}
	if (groups & GROUP_REGISTERS)
		put_registers(record, retirement, (const uint8_t[]){0, 1, 2, 3, 4, 5, 6, 7});
	for (size_t i = 0; groups & GROUP_VECTORS && i < VECTOR_WORDS; i++)
		put(record, 0);
	if (groups & GROUP_BRANCHES)
		put_branches(record, pmu, (groups >> 24) + 1);
	record->words[0] |= record->size * sizeof(uint64_t) << 48;
}

static void reload(struct pmu *pmu, unsigned counter, linear_memory_fn *memory)
{
	unsigned general_slots = pmu->model->pebs_format >= 5 ? 32 : 8;
	uint64_t slot = counter < FIRST_FIXED ? counter : general_slots + counter - FIRST_FIXED;
	uint64_t value;

	if (memory(pmu->precise.ds_area + DS_RESETS + slot * sizeof(value), &value, sizeof(value),
		   false))
		pmu->counters[counter].value = value & pmu->value_mask;
	pmu->status &= ~BIT(counter);
}

void pebs_record(struct pmu *pmu, unsigned counter, const struct retirement *retirement,
		 linear_memory_fn *memory)
{
	uint64_t pointers = pmu->precise.ds_area + DS_INDEX;
	struct {
		uint64_t index, maximum, threshold;
	} buffer;
	struct record record;

	record.size = 0;
	(is_adaptive(pmu) ? make_adaptive : make_fixed)(&record, pmu, counter, retirement);

	size_t size = record.size * sizeof(uint64_t);

	if (!memory(pointers, &buffer, sizeof(buffer), false) ||
	    buffer.index + size > buffer.maximum || !memory(buffer.index, record.words, size, true))
		return;
	buffer.index += size;
	memory(pointers, &buffer.index, sizeof(buffer.index), true);
	reload(pmu, counter, memory);
	if (buffer.index >= buffer.threshold)
		pmu->status |= STATUS_BUFFER;
	if (buffer.index >= buffer.threshold || pmu->counters[counter].interrupts)
		pmu_request_interrupt(pmu, &pmu->precise.counter_interrupts);
}
