/* Translates a branch filter into the bits of each kind of LBR. */
#include "drivers/pmc/lbr_format.h"

#define LBR_CTL_ENABLE BIT(0)

#define BRANCHES_CALLS_AND_RETURNS (BRANCHES_CALL | BRANCHES_INDIRECT_CALL | BRANCHES_RETURN)
#define BRANCHES_JUMPS             (BRANCHES_JUMP | BRANCHES_INDIRECT_JUMP)

static const struct {
	uint32_t wanted;
	uint8_t suppress_bit, admit_bit;
} filters[] = {
	{BRANCHES_KERNEL, 0, 1},         {BRANCHES_USER, 1, 2},
	{BRANCHES_CONDITIONAL, 2, 16},   {BRANCHES_CALL, 3, 19},
	{BRANCHES_INDIRECT_CALL, 4, 20}, {BRANCHES_RETURN, 5, 21},
	{BRANCHES_INDIRECT_JUMP, 6, 18}, {BRANCHES_JUMP, 7, 17},
	{BRANCHES_FAR, 8, 22},
};

const char *lbr_fit_filter(const struct pmu_caps *caps, bool frozen, uint32_t *filter)
{
	uint32_t types = *filter & BRANCHES_ANY_TYPE;

	if (types != BRANCHES_ANY_TYPE && !caps->lbr.filters_types)
		return "this CPU cannot filter its branch records by type; use -b";
	if (caps_quirk(caps, QUIRK_CALLS_JUMP) && types & BRANCHES_CALLS_AND_RETURNS &&
	    (types & BRANCHES_JUMPS) != BRANCHES_JUMPS)
		return "this CPU cannot record calls or returns without jumps; use -b";
	if (frozen)
		return NULL;
	if (!caps->lbr.filters_rings || !(*filter & BRANCHES_USER))
		return "the branch records do not freeze at these samples, so the NMI handler "
		       "would overwrite them";
	*filter &= ~BRANCHES_KERNEL;
	return NULL;
}

uint64_t lbr_suppress_bits(uint32_t filter)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < COUNT_OF(filters); i++)
		bits |= filter & filters[i].wanted ? 0 : BIT(filters[i].suppress_bit);
	return bits;
}

/* If the CPU lacks a filter, that filter's bits are reserved and must stay clear. */
uint64_t lbr_admit_bits(const struct lbr_caps *caps, uint32_t filter)
{
	uint64_t bits = LBR_CTL_ENABLE;

	filter &= (caps->filters_rings ? BRANCHES_USER | BRANCHES_KERNEL : 0) |
		  (caps->filters_types ? BRANCHES_ANY_TYPE : 0);
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		bits |= filter & filters[i].wanted ? BIT(filters[i].admit_bit) : 0;
	return bits;
}
