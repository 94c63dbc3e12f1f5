/* Which codes have a second register on which cores, as Intel's perfmon lists give them. */
#include "drivers/pmc/extra.h"

#include "drivers/pmc/derived.h"
#include "drivers/pmc/registers.h"

#define EVENT_AND_MASK (SELECT_EVENT | SELECT_UMASK)

/* `twin` is the code that does the same with the next register. */
static const struct row {
	uint64_t cores;
	uint16_t code, twin, msr;
} rows[] = {
	{ONLY(NEHALEM), 0x01b7, 0, MSR_OFFCORE_RSP_0},
	{FROM(WESTMERE, ICE_LAKE), 0x01b7, 0x01bb, MSR_OFFCORE_RSP_0},
	{FROM(GOLDEN_COVE, LION_COVE), 0x012a, 0x012b, MSR_OFFCORE_RSP_0},
	{ONLY(KNIGHTS) | FROM(SILVERMONT, SKYMONT), 0x01b7, 0x02b7, MSR_OFFCORE_RSP_0},
	{FROM(NEHALEM, WESTMERE), 0x100b, 0, MSR_PEBS_LD_LAT},
	{FROM(SANDY_BRIDGE, LION_COVE), 0x01cd, 0, MSR_PEBS_LD_LAT},
	{FROM(GRACEMONT, SKYMONT), 0x05d0, 0, MSR_PEBS_LD_LAT},
	{FROM(SKYLAKE, GOLDEN_COVE), 0x01c6, 0, MSR_PEBS_FRONTEND},
	{FROM(REDWOOD_COVE, LION_COVE), 0x02c6, 0, MSR_PEBS_FRONTEND},
	{FROM(REDWOOD_COVE, LION_COVE), 0x03c6, 0, MSR_PEBS_FRONTEND},
	{FROM(GOLDEN_COVE, LION_COVE), 0x40ad, 0, MSR_PEBS_FRONTEND},
	{FROM(GOLDEN_COVE, LION_COVE), 0x04c2, 0, MSR_PEBS_FRONTEND},
};

unsigned extra_choices(const struct pmu_caps *caps, uint64_t code,
		       struct extra_choice choices[EXTRA_MAX_CHOICES])
{
	uint64_t event = code & EVENT_AND_MASK, rest = code & ~EVENT_AND_MASK;

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		if (!(row->cores & BIT(caps->core)) || !event ||
		    (event != row->code && event != row->twin))
			continue;
		choices[0] = (struct extra_choice){rest | row->code, row->msr};
		choices[1] = (struct extra_choice){rest | row->twin, row->msr + 1U};
		return row->twin ? 2 : 1;
	}
	return 0;
}
