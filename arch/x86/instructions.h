/* Single instructions that C cannot spell. Safe in any context. */
#pragma once

#include "common/base.h"

#define RFLAGS_ALWAYS BIT(1)
#define RFLAGS_TF     BIT(8)
#define RFLAGS_IF     BIT(9)
#define RFLAGS_DF     BIT(10)
#define RFLAGS_NT     BIT(14)
#define RFLAGS_RF     BIT(16)
#define RFLAGS_AC     BIT(18)

#define CR4_MCE        BIT(6)
#define CR4_PGE        BIT(7)
#define CR4_PCE        BIT(8)
#define CR4_OSFXSR     BIT(9)
#define CR4_OSXMMEXCPT BIT(10)
#define CR4_OSXSAVE    BIT(18)
#define CR4_SMEP       BIT(20)

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

static inline struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
	struct cpuid result;

	__asm__ volatile("cpuid"
			 : "=a"(result.eax), "=b"(result.ebx), "=c"(result.ecx), "=d"(result.edx)
			 : "a"(leaf), "c"(subleaf));
	return result;
}

/* Intel answers a leaf past its highest with the highest leaf's data. This returns zeros. */
static inline struct cpuid cpuid_or_zero(uint32_t leaf, uint32_t subleaf)
{
	return leaf <= cpuid(leaf & 0x80000000U, 0).eax ? cpuid(leaf, subleaf) : (struct cpuid){0};
}

static inline bool under_hypervisor(void)
{
	return cpuid(1, 0).ecx & BIT(31);
}

static inline uint64_t rdtsc(void)
{
	return __builtin_ia32_rdtsc();
}

/* Reads and writes of a control or debug register: read_cr2(), write_cr3(value). */
#define SYSTEM_REGISTER(name)                                                   \
	static inline uint64_t read_##name(void)                                \
	{                                                                       \
		uint64_t value;                                                 \
		__asm__ volatile("mov %%" #name ", %0" : "=r"(value));          \
		return value;                                                   \
	}                                                                       \
	static inline void write_##name(uint64_t value)                         \
	{                                                                       \
		__asm__ volatile("mov %0, %%" #name : : "r"(value) : "memory"); \
	}

SYSTEM_REGISTER(cr2)
SYSTEM_REGISTER(cr3)
SYSTEM_REGISTER(cr4)

/* Port I/O: in8(port), out16(port, value). */
#define PORT_ACCESS(bits)                                                  \
	static inline uint##bits##_t in##bits(uint16_t port)               \
	{                                                                  \
		uint##bits##_t value;                                      \
		__asm__ volatile("in %1, %0" : "=a"(value) : "Nd"(port));  \
		return value;                                              \
	}                                                                  \
	static inline void out##bits(uint16_t port, uint##bits##_t value)  \
	{                                                                  \
		__asm__ volatile("out %0, %1" : : "a"(value), "Nd"(port)); \
	}

PORT_ACCESS(8)
PORT_ACCESS(16)
PORT_ACCESS(32)

static inline void out8_repeat(uint16_t port, const uint8_t *bytes, size_t count)
{
	__asm__ volatile("rep outsb" : "+S"(bytes), "+c"(count) : "d"(port) : "memory");
}

static inline void interrupts_on(void)
{
	__asm__ volatile("sti" : : : "memory");
}

static inline void interrupts_off(void)
{
	__asm__ volatile("cli" : : : "memory");
}

/* GCC's builtin omits its PUSHF from the call-frame information, which breaks a stack walk. */
static __attribute__((naked, unused)) uint64_t read_rflags(void)
{
	__asm__("pushfq; .cfi_adjust_cfa_offset 8; pop %rax; .cfi_adjust_cfa_offset -8; ret");
}

/* Turns interrupts off; the result is for interrupts_restore. */
static inline bool interrupts_save(void)
{
	bool were_on = read_rflags() & RFLAGS_IF;

	interrupts_off();
	return were_on;
}

static inline void interrupts_restore(bool were_on)
{
	if (were_on)
		interrupts_on();
}

static inline void invlpg(uint64_t address)
{
	__asm__ volatile("invlpg (%0)" : : "r"(address) : "memory");
}

static inline void spin_pause(void)
{
	__asm__ volatile("pause" : : : "memory");
}

/* Orders this CPU's memory accesses as its own interrupt and NMI handlers see them. */
static inline void compiler_barrier(void)
{
	__asm__ volatile("" : : : "memory");
}
