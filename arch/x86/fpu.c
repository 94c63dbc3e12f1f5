/* Saves and loads the vector registers with XSAVE, or with FXSAVE on older CPUs. */
#include "arch/x86/fpu.h"
#include "arch/x86/fixup.h"
#include "arch/x86/instructions.h"

#define CPUID_1_ECX_XSAVE BIT(26)
#define CPUID_XSAVE_LEAF  0xd
#define XCR0_UP_TO_AVX512 0xe7U /* x87, SSE, AVX, opmask, both ZMM parts; not MPX */
#define FXSAVE_SIZE       512

/* Written at boot. */
static uint64_t features;
static size_t area_size = FXSAVE_SIZE;

void fpu_start(void)
{
	write_cr4(read_cr4() | CR4_OSFXSR | CR4_OSXMMEXCPT);
	if (cpuid(1, 0).ecx & CPUID_1_ECX_XSAVE) {
		write_cr4(read_cr4() | CR4_OSXSAVE);
		features = cpuid(CPUID_XSAVE_LEAF, 0).eax & XCR0_UP_TO_AVX512;
		__asm__ volatile("xsetbv" : : "c"(0), "a"(features), "d"(0));
		area_size = min_u64(cpuid(CPUID_XSAVE_LEAF, 0).ebx, FPU_MAX_SIZE);
	}
	fpu_reset();
}

uint64_t fpu_features(void)
{
	return features;
}

size_t fpu_size(void)
{
	return area_size;
}

void fpu_save(void *area)
{
	if (features)
		__asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(features), "d"(0) : "memory");
	else
		__asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
}

bool fpu_load(const void *area)
{
	bool done = false;

	if (features)
		__asm__ volatile(MAY_FAULT("xrstor64 (%1)", "1f") "mov $1, %0\n1:"
				 : "+r"(done)
				 : "r"(area), "a"(features), "d"(0)
				 : "memory");
	else
		__asm__ volatile(MAY_FAULT("fxrstor64 (%1)", "1f") "mov $1, %0\n1:"
				 : "+r"(done)
				 : "r"(area)
				 : "memory");
	return done;
}

/* An XSAVE header of zeros asks for every part's initial state. */
void fpu_reset(void)
{
	static const struct {
		uint16_t control, unused[11];
		uint32_t mxcsr;
		uint8_t rest[FPU_MAX_SIZE - 28];
	} initial __attribute__((aligned(FPU_ALIGNMENT))) = {.control = 0x37f, .mxcsr = 0x1f80};

	fpu_load(&initial);
}
