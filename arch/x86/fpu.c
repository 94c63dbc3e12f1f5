/* Saves and loads the vector registers with XSAVE, or with FXSAVE on older CPUs. */
#include "arch/x86/fpu.h"
#include "arch/x86/fixup.h"
#include "arch/x86/instructions.h"
#include "arch/x86/msr.h"

#define CPUID_1_ECX_XSAVE BIT(26)
#define CPUID_XSAVE_LEAF  0xd
#define IA32_XFD          0x1c4
#define XCR0_UP_TO_AVX512 0xe7U /* x87, SSE, AVX, opmask, both ZMM parts; not MPX */
#define XCR0_AMX          (BIT(FPU_TILE_DATA - 1) | BIT(FPU_TILE_DATA))
#define FXSAVE_SIZE       512 /* XSAVE's header follows, and starts with the features saved */

/* Written at boot. */
static uint64_t features;
static size_t area_size = FXSAVE_SIZE, size_without_amx = FXSAVE_SIZE;

/* Returns the size of an area for those that the CPU has. */
static size_t enable(uint64_t wanted)
{
	features = cpuid(CPUID_XSAVE_LEAF, 0).eax & wanted;
	__asm__ volatile("xsetbv" : : "c"(0), "a"(features), "d"(0));
	return min_u64(cpuid(CPUID_XSAVE_LEAF, 0).ebx, FPU_MAX_SIZE);
}

void fpu_start(void)
{
	write_cr4(read_cr4() | CR4_OSFXSR | CR4_OSXMMEXCPT);
	if (cpuid(1, 0).ecx & CPUID_1_ECX_XSAVE) {
		write_cr4(read_cr4() | CR4_OSXSAVE);
		size_without_amx = enable(XCR0_UP_TO_AVX512);
		area_size = enable(XCR0_UP_TO_AVX512 | XCR0_AMX);
		if (features & XCR0_AMX)
			wrmsr_checked(IA32_XFD, 0); /* a bit there would make the tiles fault */
	}
	fpu_reset();
}

uint64_t fpu_features(void)
{
	return features;
}

/* Every CPU with AMX has XGETBV's second register, which lists the parts that are in use. */
uint64_t fpu_features_in_use(void)
{
	uint32_t in_use = 0;

	if (unlikely(features & XCR0_AMX))
		__asm__ volatile("xgetbv" : "=a"(in_use) : "c"(1) : "rdx");
	return in_use & XCR0_AMX ? features : features & ~XCR0_AMX;
}

uint64_t fpu_features_saved(const void *area)
{
	return features ? ((const uint64_t *)area)[FXSAVE_SIZE / 8] : 0;
}

size_t fpu_size_of(uint64_t parts)
{
	return parts & XCR0_AMX ? area_size : size_without_amx;
}

size_t fpu_size(void)
{
	return area_size;
}

/* XSAVE leaves the header's bits alone for the parts that it is not asked for. */
void fpu_save(void *area)
{
	uint64_t parts = fpu_features_in_use();

	if (parts) {
		((uint64_t *)area)[FXSAVE_SIZE / 8] = 0;
		__asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(parts), "d"(0) : "memory");
	} else {
		__asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
	}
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
