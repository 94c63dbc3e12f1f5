/* Model-specific registers. */
#pragma once

#include "common/base.h"

#define MSR_APIC_BASE      0x1b
#define MSR_STAR           0xc0000081
#define MSR_LSTAR          0xc0000082
#define MSR_SFMASK         0xc0000084
#define MSR_FS_BASE        0xc0000100
#define MSR_GS_BASE        0xc0000101
#define MSR_KERNEL_GS_BASE 0xc0000102
#define MSR_TSC_AUX        0xc0000103

/* For registers known to exist. Safe in NMI. */
static inline uint64_t rdmsr(uint32_t msr)
{
	uint64_t low, high;

	__asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	return high << 32 | low;
}

/* Stores the halves without joining them, and says whether any bit is set. */
static inline bool rdmsr_into(uint32_t msr, void *value)
{
	uint32_t low, high;

	__asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	((volatile uint32_t *)value)[0] = low;
	((volatile uint32_t *)value)[1] = high;
	return low | high;
}

static inline void wrmsr(uint32_t msr, uint64_t value)
{
	__asm__ volatile("wrmsr" : : "c"(msr), "a"(value), "d"(value >> 32) : "memory");
}

static inline uint64_t rdpmc(uint32_t counter)
{
	uint64_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
	return high << 32 | low;
}

/* These return false where the instruction faults. Not in NMI: the fault would end NMI blocking. */
bool rdmsr_checked(uint32_t msr, uint64_t *value);
bool wrmsr_checked(uint32_t msr, uint64_t value);
bool rdpmc_checked(uint32_t counter, uint64_t *value);
