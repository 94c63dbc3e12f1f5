/* What IBS says of a load or store. */
#include "drivers/pmc/precise_format.h"

#define DATA2_REMOTE_NODE  BIT(4)
#define DATA2_NOT_MODIFIED BIT(5)

#define DATA3_L2_TLB_MISS   BIT(3)
#define DATA3_L1_MISS       BIT(7)
#define DATA3_UNCACHED      BIT(14)
#define DATA3_LOCKED        BIT(15)
#define DATA3_ALREADY_ASKED BIT(16) /* it missed, and needed no miss buffer of its own */
#define DATA3_ADDRESS_VALID BIT(17)
#define DATA3_L2_MISS       BIT(20)
#define DATA3_PREFETCH      BIT(21)

/* Before Zen 4, one value stands for L3 and for the caches of the cores that share it. */
static const uint8_t sources[32] = {
	[1] = SOURCE_L3,   [2] = SOURCE_PEER, [3] = SOURCE_DRAM,     [4] = SOURCE_PEER,
	[5] = SOURCE_PEER, [6] = SOURCE_DRAM, [7] = SOURCE_UNCACHED, [8] = SOURCE_DRAM,
};

static void decode_beyond_l2(const struct pmu_caps *caps, uint64_t data2, struct access *access)
{
	bool is_fine = caps->core >= CORE_ZEN4;
	uint64_t source = (data2 & 7) | (is_fine ? data2 >> 3 & 0x18 : 0);

	access->source = !is_fine && source == 2 ? SOURCE_L3 : sources[source];
	if (source == 4 || source == 5 || (source == 3 && data2 & DATA2_REMOTE_NODE))
		access->flags |= ACCESS_REMOTE;
	/* Zen 3 does not tell the line's state. */
	if ((access->source == SOURCE_L3 || access->source == SOURCE_PEER) &&
	    caps->core != CORE_ZEN3 && !(data2 & DATA2_NOT_MODIFIED)) {
		access->source = SOURCE_PEER;
		access->flags |= ACCESS_MODIFIED;
	}
}

/* By Zen 3's erratum 1293, a prefetch or a second miss of one line has no valid source. */
static void decode_source(const struct pmu_caps *caps, const struct ibs_data *data,
			  struct access *access)
{
	uint64_t data3 = data->data3;
	bool is_valid =
		caps->core != CORE_ZEN3 || !(data3 & (DATA3_ALREADY_ASKED | DATA3_PREFETCH));

	if (data3 & DATA3_UNCACHED)
		access->source = SOURCE_UNCACHED;
	else if (!(data3 & DATA3_L1_MISS))
		access->source = SOURCE_L1;
	else if (is_valid && !(data3 & DATA3_L2_MISS))
		access->source = SOURCE_L2;
	else if (is_valid && data3 & IBS_DATA3_LOAD)
		decode_beyond_l2(caps, data->data2, access);
	if (access->source == SOURCE_UNKNOWN)
		access->source = data3 & DATA3_ALREADY_ASKED ? SOURCE_FILL_BUFFER : SOURCE_L1_MISS;
}

struct access ibs_decode_access(const struct pmu_caps *caps, const struct ibs_data *data)
{
	uint64_t data3 = data->data3, width = data3 >> 22 & 0xf;
	struct access access = {
		.address = data3 & DATA3_ADDRESS_VALID ? data->address : 0,
		.size = (uint16_t)(BIT(width) / 2),
		.flags = (uint8_t)((data3 & IBS_DATA3_LOAD ? ACCESS_LOAD : 0) |
				   (data3 & IBS_DATA3_STORE ? ACCESS_STORE : 0) |
				   (data3 & DATA3_LOCKED ? ACCESS_LOCKED : 0) |
				   (data3 & DATA3_L2_TLB_MISS ? ACCESS_TLB_MISS : 0)),
	};

	if (!(data3 & (IBS_DATA3_LOAD | IBS_DATA3_STORE)))
		return (struct access){0};
	decode_source(caps, data, &access);
	if (data3 & IBS_DATA3_LOAD && data3 & DATA3_L1_MISS && access.source != SOURCE_UNCACHED)
		access.latency = (uint16_t)(data3 >> 32);
	return access;
}
