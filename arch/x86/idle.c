#include "arch/x86/idle.h"

#define CPUID_1_ECX_MWAIT  BIT(3)
#define LEAF_MWAIT         0x05
#define MWAIT_EXTENSIONS   (BIT(0) | BIT(1)) /* an interrupt can end the wait while they are off */
#define MWAIT_C6_SUBSTATES 0xf000U
#define LEAF_POWER         0x06
#define POWER_STEADY_APIC  BIT(2) /* ARAT: the APIC's timer runs in every C-state */
#define LEAF_TSC           0x80000007
#define TSC_INVARIANT      BIT(8)
#define HINT_C6            0x20
#define WAKE_ON_INTERRUPT  1

bool idle_can_sleep_deeply(struct cpuid (*source)(uint32_t leaf, uint32_t subleaf))
{
	struct cpuid mwait = source(LEAF_MWAIT, 0);

	return source(1, 0).ecx & CPUID_1_ECX_MWAIT &&
	       (mwait.ecx & MWAIT_EXTENSIONS) == MWAIT_EXTENSIONS &&
	       mwait.edx & MWAIT_C6_SUBSTATES && source(LEAF_POWER, 0).eax & POWER_STEADY_APIC &&
	       source(LEAF_TSC, 0).edx & TSC_INVARIANT;
}

/* MWAIT needs an address to watch, so it gets one that nobody writes. Interrupts come in after the
 * NOP. */
void idle_wait_deeply(void)
{
	static const _Alignas(64) char unwritten[64];

	__asm__ volatile("monitor" : : "a"(unwritten), "c"(0), "d"(0));
	__asm__ volatile("mwait; sti; nop" : : "a"(HINT_C6), "c"(WAKE_ON_INTERRUPT) : "memory");
}
