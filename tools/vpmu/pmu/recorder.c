/* Writes a taken branch into the LBR, in the model's format. */
#include "tools/vpmu/pmu/internal.h"

#define MISPREDICTED      BIT(63)
#define CYCLES_MAX        UINT64_C(0xffff)
#define INFO_CYCLES_VALID BIT(60)
#define INFO_TYPE_SHIFT   56
#define AMD_VALID         BIT(63)
#define AMD_SPECULATIVE   BIT(62)

#define LOW_BITS(value, count) ((value) & (BIT(count) - 1))

static const uint8_t architectural_types[BRANCH_KINDS] = {
	[BRANCH_CONDITIONAL] = 0,   [BRANCH_INDIRECT_JUMP] = 1, [BRANCH_JUMP] = 2,
	[BRANCH_INDIRECT_CALL] = 3, [BRANCH_CALL] = 4,          [BRANCH_RETURN] = 5,
	[BRANCH_FAR] = 8,
};

static struct record encode_legacy(unsigned format, const struct branch *branch, uint64_t flag,
				   uint64_t cycles)
{
	uint64_t from = branch->from, to = branch->to;

	switch (format) {
	case 0:
		return (struct record){LOW_BITS(from, 32) | to << 32, 0, 0};
	case 3:
		return (struct record){LOW_BITS(from, 63) | flag, to, 0};
	case 4:
		return (struct record){LOW_BITS(from, 61) | flag, to, 0};
	case 6:
		return (struct record){LOW_BITS(from, 63) | flag, LOW_BITS(to, 48) | cycles << 48,
				       0};
	default:
		return (struct record){from, to, flag | cycles};
	}
}

static struct record encode(const struct pmu *pmu, const struct branch *branch)
{
	const struct branch_records *records = &pmu->records;
	bool mispredicted = pmu->processor->mispredicts && branch->kind == BRANCH_CONDITIONAL &&
			    branch->to > branch->from;
	uint64_t flag = mispredicted ? MISPREDICTED : 0;
	uint64_t cycles = min_u64(branch->time - records->time, CYCLES_MAX);
	uint64_t type = (uint64_t)architectural_types[branch->kind] << INFO_TYPE_SHIFT;

	switch (pmu->model->stack.kind) {
	case STACK_ARCHITECTURAL: /* hides a source in a ring that is filtered out */
		return (struct record){records->admitted[branch->from_ring] ? branch->from
									    : UINT64_MAX,
				       branch->to, flag | INFO_CYCLES_VALID | type | cycles};
	case STACK_AMD:
		return (struct record){LOW_BITS(branch->from, 61) | flag,
				       LOW_BITS(branch->to, 61) | AMD_VALID | AMD_SPECULATIVE, 0};
	default:
		return encode_legacy(pmu->model->stack.format, branch, flag, cycles);
	}
}

static void update_pairs(struct branch_records *records, const struct branch *branch)
{
	if (branch->is_interrupt) {
		records->before_interrupt[0] = records->last[0];
		records->before_interrupt[1] = records->last[1];
	}
	records->last[0] = branch->from;
	records->last[1] = branch->to;
}

void pmu_branch_taken(struct pmu *pmu, const struct branch *branch)
{
	struct branch_records *records = &pmu->records;
	bool admitted = records->admitted[branch->to_ring] & BIT(branch->kind);
	uint64_t wrap = records->depth - 1;

	if (pmu->model->family == FAMILY_AMD ? records->keeps_pair : admitted)
		update_pairs(records, branch);
	if (!admitted)
		return;
	if (records->is_call_stack && branch->kind == BRANCH_RETURN) {
		records->entries[records->top & wrap] = (struct record){0};
		records->top = (records->top - 1) & wrap;
		return;
	}
	/* A call to the next instruction only fetches its address, and has no return. */
	if (records->is_call_stack && branch->kind == BRANCH_CALL && branch->to == branch->next)
		return;
	records->top = (records->top + 1) & wrap;
	records->entries[records->top] = encode(pmu, branch);
	records->time = branch->time;
}
