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

static struct lbr_entry encode_legacy(unsigned format, const struct branch *branch, uint64_t flag,
				      uint64_t cycles)
{
	uint64_t from = branch->from, to = branch->to;

	switch (format) {
	case 0:
		return (struct lbr_entry){LOW_BITS(from, 32) | to << 32, 0, 0};
	case 3:
		return (struct lbr_entry){LOW_BITS(from, 63) | flag, to, 0};
	case 4:
		return (struct lbr_entry){LOW_BITS(from, 61) | flag, to, 0};
	case 6:
		return (struct lbr_entry){LOW_BITS(from, 63) | flag,
					  LOW_BITS(to, 48) | cycles << 48, 0};
	default:
		return (struct lbr_entry){from, to, flag | cycles};
	}
}

static struct lbr_entry encode(const struct pmu *pmu, const struct branch *branch)
{
	const struct lbr *lbr = &pmu->lbr;
	bool mispredicted = branch->mispredicted ||
			    (pmu->processor->mispredicts && branch->kind == BRANCH_CONDITIONAL &&
			     branch->to > branch->from);
	uint64_t flag = mispredicted ? MISPREDICTED : 0;
	uint64_t cycles = min_u64(branch->time - lbr->time, CYCLES_MAX);
	uint64_t type = (uint64_t)architectural_types[branch->kind] << INFO_TYPE_SHIFT;

	switch (pmu->model->stack.kind) {
	case STACK_ARCHITECTURAL: /* hides a source in a ring that is filtered out */
		return (struct lbr_entry){lbr->admitted[branch->from_ring] ? branch->from
									   : UINT64_MAX,
					  branch->to, flag | INFO_CYCLES_VALID | type | cycles};
	case STACK_AMD:
		return (struct lbr_entry){LOW_BITS(branch->from, 61) | flag,
					  LOW_BITS(branch->to, 61) | AMD_VALID | AMD_SPECULATIVE,
					  0};
	default:
		return encode_legacy(pmu->model->stack.format, branch, flag, cycles);
	}
}

static void update_pairs(struct lbr *lbr, const struct branch *branch)
{
	if (branch->is_interrupt) {
		lbr->before_interrupt[0] = lbr->last[0];
		lbr->before_interrupt[1] = lbr->last[1];
	}
	lbr->last[0] = branch->from;
	lbr->last[1] = branch->to;
}

void pmu_branch_taken(struct pmu *pmu, const struct branch *branch)
{
	struct lbr *lbr = &pmu->lbr;
	bool admitted = lbr->admitted[branch->to_ring] & BIT(branch->kind);
	uint64_t wrap = lbr->depth - 1;

	if (pmu->model->family == FAMILY_AMD ? lbr->keeps_pair : admitted)
		update_pairs(lbr, branch);
	if (!admitted)
		return;
	if (lbr->is_call_stack && branch->kind == BRANCH_RETURN) {
		lbr->entries[lbr->top & wrap] = (struct lbr_entry){0};
		lbr->top = (lbr->top - 1) & wrap;
		return;
	}
	/* A call to the next instruction only fetches its address, and has no return. */
	if (lbr->is_call_stack && branch->kind == BRANCH_CALL && branch->to == branch->next)
		return;
	lbr->top = (lbr->top + 1) & wrap;
	lbr->entries[lbr->top] = encode(pmu, branch);
	lbr->time = branch->time;
}
