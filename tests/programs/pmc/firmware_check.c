/* For ring 0: returns 0 if the counters of firmware.asm run on, untouched, while it is sampled. */
#include "arch/x86/msr.h"

#define ROUNDS UINT64_C(1000000)

int _start(void)
{
	uint64_t general = rdmsr(0xc1), fixed = rdmsr(0x30a), rounds = ROUNDS;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
	if (rdmsr(0x186) != 0x43003c || (rdmsr(0x38d) & 0xff0) != 0x330)
		return 1;
	return rdmsr(0xc1) - general < 2 * ROUNDS || rdmsr(0x30a) - fixed < 2 * ROUNDS ? 2 : 0;
}
