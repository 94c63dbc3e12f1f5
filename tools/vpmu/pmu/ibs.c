/* IBS op sampling. An instruction is one op. Fetch sampling keeps its control bits and is idle. */
#include "tools/vpmu/pmu/internal.h"

enum {
	FETCH_CONTROL,
	OP_CONTROL = 3,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	LINEAR_ADDRESS,
	PHYSICAL_ADDRESS,
	IBS_CONTROL,
	BRANCH_TARGET,
};

#define OP_ENABLE     BIT(17)
#define OP_VALID      BIT(18)
#define OP_COUNTS_OPS BIT(19)
#define OP_MAX_LOW    UINT64_C(0xffff)
#define OP_MAX_HIGH   (UINT64_C(0x7f) << 20)
#define OP_COUNT_AT   32
#define OP_COUNT_MASK (BIT(27) - 1)
#define OP_BITS       (OP_MAX_LOW | OP_ENABLE | OP_VALID | OP_COUNTS_OPS | OP_MAX_HIGH)

#define LVT_OFFSET_VALID BIT(8)

/* The flags are valid; fetch and op sampling; the count can be written; ops can be counted; there
 * are branch targets; 27-bit counts; invalid RIPs are flagged. Zen 4 adds finer sources. */
#define FEATURES      0xffU
#define FEATURE_ZEN_4 (1U << 11)

static bool has_fine_sources(const struct pmu *pmu)
{
	return pmu->model->version >= 2;
}

uint32_t ibs_features(const struct pmu *pmu)
{
	return FEATURES | (has_fine_sources(pmu) ? FEATURE_ZEN_4 : 0);
}

/* What the counter holds when the current count is 0. It overflows at the maximum count. */
static uint64_t origin(const struct pmu *pmu)
{
	uint64_t control = pmu->precise.ibs[OP_CONTROL];

	return -((control & OP_MAX_LOW) << 4 | (control & OP_MAX_HIGH));
}

static enum outcome access_control(struct pmu *pmu, struct msr_access *access)
{
	struct counter *counter = &pmu->counters[IBS_COUNTER];
	uint64_t *control = &pmu->precise.ibs[OP_CONTROL];

	if (!access->write) {
		uint64_t count = *control & OP_VALID ? 0 : counter->value - origin(pmu);

		access->value = *control | (count & OP_COUNT_MASK) << OP_COUNT_AT;
		return ACCESS_DONE;
	}
	*control = access->value & OP_BITS;

	uint64_t count = min_u64(access->value >> OP_COUNT_AT & OP_COUNT_MASK, -origin(pmu) - 1);

	counter->value = (origin(pmu) + count) & pmu->value_mask;
	precise_disarm(pmu, BIT(IBS_COUNTER));
	return ACCESS_DONE;
}

enum outcome ibs_access(struct pmu *pmu, struct msr_access *access)
{
	uint32_t index = access->msr - MSR_AMD_IBS;

	if (index >= IBS_REGISTERS)
		return ACCESS_UNCLAIMED;
	if (index == OP_CONTROL)
		return access_control(pmu, access);
	if (index == IBS_CONTROL)
		return access_read_only(access, LVT_OFFSET_VALID | IBS_LVT_OFFSET);
	return access_lenient(access, &pmu->precise.ibs[index], UINT64_MAX);
}

uint64_t ibs_configure(struct pmu *pmu)
{
	struct counter *counter = &pmu->counters[IBS_COUNTER];
	uint64_t control = pmu->precise.ibs[OP_CONTROL];

	counter->event = control & OP_COUNTS_OPS ? EVENT_INSTRUCTIONS : EVENT_CYCLES;
	counter->rings[RING_KERNEL] = counter->rings[RING_USER] = true;
	pmu->precise.counters = BIT(IBS_COUNTER);
	return (control & (OP_ENABLE | OP_VALID)) == OP_ENABLE && origin(pmu) ? BIT(IBS_COUNTER)
									      : 0;
}

/* Before Zen 4, L3 and another core's cache are one source. Bit 5 says "not modified". */
static uint64_t northbridge_data(const struct pmu *pmu, enum source source)
{
	uint64_t local_cache = has_fine_sources(pmu) ? 1 : 2;

	if (source == SOURCE_MEMORY)
		return 3;
	if (source == SOURCE_L3)
		return local_cache | BIT(5);
	return source == SOURCE_OTHER_CPU ? local_cache : 0;
}

static void record_access(struct pmu *pmu, const struct retirement *retirement)
{
	const uint64_t addresses_valid = BIT(17) | BIT(18);
	const struct access *access = retirement->access;
	enum source source = precise_source(access);
	uint64_t loads = access->kind != ACCESS_STORE, stores = access->kind != ACCESS_LOAD;
	uint64_t missed = source != SOURCE_L1, *registers = pmu->precise.ibs;
	uint64_t width = 1 + (uint64_t)__builtin_ctz(retirement->access_size);

	registers[OP_DATA2] = loads ? northbridge_data(pmu, source) : 0;
	registers[OP_DATA3] = loads | stores << 1 | (uint64_t)access->tlb_missed << 2 |
			      (uint64_t)access->walked << 3 | missed << 7 |
			      (uint64_t)retirement->is_locked << 15 | addresses_valid |
			      (uint64_t)(source > SOURCE_L2) << 20 | width << 22 |
			      (loads && missed ? min_u64(access->latency, UINT16_MAX) : 0) << 32;
	registers[LINEAR_ADDRESS] = access->address;
	registers[PHYSICAL_ADDRESS] = access->physical;
}

void ibs_record(struct pmu *pmu, const struct retirement *retirement)
{
	const uint64_t is_return = BIT(34), taken_branch = BIT(35) | BIT(37);
	uint64_t *registers = pmu->precise.ibs;
	bool taken = retirement->branch != BRANCH_KINDS;

	registers[OP_CONTROL] |= OP_VALID;
	registers[OP_RIP] = retirement->instruction;
	registers[OP_DATA] =
		(taken ? taken_branch : 0) | (retirement->branch == BRANCH_RETURN ? is_return : 0);
	registers[BRANCH_TARGET] = taken ? retirement->next : 0;
	registers[OP_DATA2] = registers[OP_DATA3] = 0;
	if (retirement->access)
		record_access(pmu, retirement);
	pmu->running &= ~BIT(IBS_COUNTER);
	pmu_request_interrupt(pmu, &pmu->precise.ibs_interrupts);
}
