/* The LBR's registers: DEBUGCTL, the last-branch pairs and the three kinds of stack. */
#include <string.h>

#include "tools/vpmu/pmu/internal.h"

#define ARCH_ENABLE      BIT(0)
#define ARCH_RINGS_SHIFT 1
#define ARCH_CALL_STACK  BIT(3)
#define ARCH_KINDS_SHIFT 16
#define ARCH_BITS        UINT64_C(0x7f000f)

#define AMD_STACK_ENABLE BIT(6)

/* The order of the bits that admit branches to an architectural stack. */
static const enum branch_kind architectural_order[BRANCH_KINDS] = {
	BRANCH_CONDITIONAL,   BRANCH_JUMP,   BRANCH_INDIRECT_JUMP, BRANCH_CALL,
	BRANCH_INDIRECT_CALL, BRANCH_RETURN, BRANCH_FAR,
};

static void admit(struct lbr *lbr, uint64_t rings, unsigned kinds)
{
	for (unsigned ring = 0; ring < RING_COUNT; ring++)
		lbr->admitted[ring] = rings & BIT(ring) ? kinds : 0;
}

static void configure_architectural(struct lbr *lbr)
{
	unsigned kinds = 0;

	FOR_EACH_BIT(i, lbr->control >> ARCH_KINDS_SHIFT)
		kinds |= 1U << architectural_order[i];
	admit(lbr, lbr->control >> ARCH_RINGS_SHIFT, kinds);
	lbr->is_call_stack = lbr->control & ARCH_CALL_STACK;
}

static void configure_filtered(struct lbr *lbr, bool jumps_filter_calls)
{
	unsigned kinds = (unsigned)(~lbr->filter >> FILTER_KINDS_SHIFT) & ALL_BRANCHES;

	if (jumps_filter_calls && !(kinds & BIT(BRANCH_JUMP)))
		kinds &= ~(1U << BRANCH_CALL);
	if (jumps_filter_calls && !(kinds & BIT(BRANCH_INDIRECT_JUMP)))
		kinds &= ~(1U << BRANCH_INDIRECT_CALL);
	admit(lbr, ~lbr->filter, kinds);
	lbr->is_call_stack = lbr->filter & FILTER_CALL_STACK;
}

void lbr_configure(struct pmu *pmu)
{
	struct lbr *lbr = &pmu->lbr;
	enum stack_kind kind = pmu->model->stack.kind;
	bool debug_enable = pmu->debug_control & DEBUGCTL_LBR;

	lbr->keeps_pair = pmu->model->family == FAMILY_AMD && debug_enable;
	admit(lbr, 0, 0);
	if (pmu->status & STATUS_LBRS_FROZEN)
		return;
	if (kind == STACK_ARCHITECTURAL && (lbr->control & ARCH_ENABLE))
		configure_architectural(lbr);
	if ((kind == STACK_LEGACY && debug_enable) ||
	    (kind == STACK_AMD && (lbr->control & AMD_STACK_ENABLE)))
		configure_filtered(lbr, has_trait(pmu, TRAIT_JUMP_FILTER));
}

void lbr_debug_exception(struct pmu *pmu)
{
	pmu->debug_control &= ~(DEBUGCTL_LBR | DEBUGCTL_BTF);
	if (pmu->model->stack.kind == STACK_ARCHITECTURAL)
		pmu->lbr.control &= ~ARCH_ENABLE;
}

/* The entry that the registers with this index show. */
static struct lbr_entry *entry(struct pmu *pmu, unsigned index)
{
	struct lbr *lbr = &pmu->lbr;
	uint64_t age = pmu->model->stack.kind == STACK_LEGACY ? lbr->top - index : index;

	if (pmu->processor->fault == FAULT_REVERSED_LBR)
		age = ~age;
	return &lbr->entries[(lbr->top - age) & (lbr->depth - 1)];
}

static enum outcome access_any(struct msr_access *access, uint64_t *value)
{
	return access_lenient(access, value, UINT64_MAX);
}

/* Format 4 without TSX reads bits 62:61 as zero, and yet wants them sign-extended in a write. */
static enum outcome access_legacy_from(struct pmu *pmu, struct msr_access *access, unsigned index)
{
	uint64_t extension = (access->value >> 60) & 7;

	if (pmu->model->stack.format != 4)
		return access_any(access, &entry(pmu, index)->from);
	if (access->write && extension != 0 && extension != 7)
		return ACCESS_FAULT;
	return access_lenient(access, &entry(pmu, index)->from, ~(BIT(62) | BIT(61)));
}

static enum outcome access_legacy(struct pmu *pmu, struct msr_access *access, uint64_t present)
{
	const struct stack_model *stack = &pmu->model->stack;
	unsigned i;

	if (access->msr == stack->top)
		return access_strict(access, &pmu->lbr.top, stack->depth - 1);
	if (access->msr == MSR_LBR_SELECT && stack->filters)
		return access_strict(access, &pmu->lbr.filter, stack->filters);
	if (in_bank(access, stack->from, 1, present, &i))
		return access_legacy_from(pmu, access, i);
	if (in_bank(access, stack->to, 1, present, &i))
		return access_any(access, &entry(pmu, i)->to);
	if ((stack->format == 5 || stack->format == 7) &&
	    in_bank(access, MSR_LBR_INFO, 1, present, &i))
		return access_any(access, &entry(pmu, i)->info);
	return ACCESS_UNCLAIMED;
}

static enum outcome access_depth(struct lbr *lbr, struct msr_access *access)
{
	if (access->write) {
		if (access->value != 8 && access->value != 16 && access->value != 32)
			return ACCESS_FAULT;
		memset(lbr->entries, 0, sizeof(lbr->entries));
	}
	return access_any(access, &lbr->depth);
}

static enum outcome access_architectural(struct pmu *pmu, struct msr_access *access,
					 uint64_t present)
{
	uint64_t no_info = 0;
	unsigned i;

	if (access->msr == MSR_ARCH_LBR_CTL)
		return access_strict(access, &pmu->lbr.control, ARCH_BITS);
	if (access->msr == MSR_ARCH_LBR_DEPTH)
		return access_depth(&pmu->lbr, access);
	if (access->msr == MSR_LER_INFO)
		return access_any(access, &no_info);
	if (in_bank(access, MSR_ARCH_LBR_FROM, 1, present, &i))
		return access_any(access, &entry(pmu, i)->from);
	if (in_bank(access, MSR_ARCH_LBR_TO, 1, present, &i))
		return access_any(access, &entry(pmu, i)->to);
	if (in_bank(access, MSR_ARCH_LBR_INFO, 1, present, &i))
		return access_any(access, &entry(pmu, i)->info);
	return ACCESS_UNCLAIMED;
}

static enum outcome access_amd(struct pmu *pmu, struct msr_access *access, uint64_t present)
{
	unsigned i;

	if (access->msr == MSR_AMD_LBR_SELECT)
		return access_lenient(access, &pmu->lbr.filter, pmu->model->stack.filters);
	if (access->msr == MSR_AMD_DEBUG_EXTENSION)
		return access_lenient(access, &pmu->lbr.control, AMD_STACK_ENABLE);
	if (in_bank(access, MSR_AMD_LBR_FROM, 2, present, &i))
		return access_any(access, &entry(pmu, i)->from);
	if (in_bank(access, MSR_AMD_LBR_TO, 2, present, &i))
		return access_any(access, &entry(pmu, i)->to);
	return ACCESS_UNCLAIMED;
}

static enum outcome access_pairs(struct pmu *pmu, struct msr_access *access)
{
	enum family family = pmu->model->family;
	uint32_t before_interrupt = family == FAMILY_NETBURST ? MSR_P4_LER_FROM : MSR_LER_FROM;
	bool reads_zero = family == FAMILY_INTEL && has_trait(pmu, TRAIT_KVM);
	const uint64_t both = 3;
	unsigned i;

	if (in_bank(access, before_interrupt, 1, both, &i))
		return access_read_only(access, reads_zero ? 0 : pmu->lbr.before_interrupt[i]);
	if ((family == FAMILY_AMD || reads_zero) &&
	    in_bank(access, MSR_LAST_BRANCH_FROM, 1, both, &i))
		return access_read_only(access, reads_zero ? 0 : pmu->lbr.last[i]);
	return ACCESS_UNCLAIMED;
}

static enum outcome access_debug_control(struct pmu *pmu, struct msr_access *access)
{
	enum outcome outcome =
		access_strict(access, &pmu->debug_control, pmu->model->debug_controls);

	if (has_trait(pmu, TRAIT_KVM))
		pmu->debug_control &= ~(DEBUGCTL_BTF | DEBUGCTL_AMD_PINS);
	if (pmu->model->stack.kind == STACK_ARCHITECTURAL)
		pmu->debug_control &= ~DEBUGCTL_LBR;
	return outcome;
}

enum outcome lbr_access(struct pmu *pmu, struct msr_access *access)
{
	uint64_t present = BIT(pmu->lbr.depth) - 1;
	enum outcome outcome = access_pairs(pmu, access);

	if (outcome != ACCESS_UNCLAIMED)
		return outcome;
	if (access->msr == MSR_DEBUGCTL)
		return pmu->processor->fault == FAULT_NO_DEBUGCTL
			       ? ACCESS_FAULT
			       : access_debug_control(pmu, access);
	switch (pmu->model->stack.kind) {
	case STACK_LEGACY:
		return access_legacy(pmu, access, present);
	case STACK_ARCHITECTURAL:
		return access_architectural(pmu, access, present);
	case STACK_AMD:
		return access_amd(pmu, access, present);
	default:
		return ACCESS_UNCLAIMED;
	}
}
