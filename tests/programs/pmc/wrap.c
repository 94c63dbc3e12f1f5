/* For ring 0 on a Core 2: three times, moves the instruction counter to just before its wrap. */
#include "arch/x86/msr.h"

int _start(void)
{
	for (int wraps = 0; wraps < 3; wraps++) {
		wrmsr(0x309, BIT(40) - 100);
		for (volatile int i = 0; i < 100; i++)
			continue;
	}
	return 0;
}
