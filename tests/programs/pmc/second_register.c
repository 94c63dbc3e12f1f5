/*
 * For ring 0 on Skylake. Its status is the sum of the low bytes of the second registers that the
 * enabled general counters read.
 */
#include "arch/x86/msr.h"

#define SELECT_ENABLE BIT(22)

int _start(void)
{
	uint64_t sum = 0;

	for (uint32_t counter = 0; counter < 4; counter++) {
		uint64_t select = rdmsr(0x186 + counter);
		uint64_t code = select & SELECT_ENABLE ? select & 0xffff : 0;
		uint32_t msr = code == 0x01b7   ? 0x1a6
			       : code == 0x01bb ? 0x1a7
			       : code == 0x01c6 ? 0x3f7
						: 0;

		sum += msr ? rdmsr(msr) & 0xff : 0;
	}
	return (int)sum;
}
