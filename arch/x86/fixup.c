/* Copies and MSR accesses that survive a fault, and the table of where each resumes. */
#include "arch/x86/fixup.h"
#include "arch/x86/copy.h"
#include "arch/x86/msr.h"

struct fixup {
	uint64_t fault, resume;
};

extern const struct fixup fixups_start[], fixups_end[];

uint64_t fixup_find(uint64_t address)
{
	for (const struct fixup *fixup = fixups_start; fixup != fixups_end; fixup++)
		if (fixup->fault == address)
			return fixup->resume;
	return 0;
}

/* If the copy by words faults, the copy by bytes goes on to find exactly where memory ends. */
size_t copy_checked(void *to, const void *from, size_t size)
{
	size_t count = size / 8;

	__asm__ volatile(MAY_FAULT("rep movsq", "1f") "1:"
			 : "+D"(to), "+S"(from), "+c"(count)
			 :
			 : "memory");
	count = count * 8 + size % 8;
	if (count)
		__asm__ volatile(MAY_FAULT("rep movsb", "1f") "1:"
				 : "+D"(to), "+S"(from), "+c"(count)
				 :
				 : "memory");
	return count;
}

#define READ_CHECKED(instruction, index, value)                        \
	uint64_t low = 0, high = 0;                                    \
	bool done = false;                                             \
	__asm__ volatile(MAY_FAULT(instruction, "1f") "mov $1, %2\n1:" \
			 : "+a"(low), "+d"(high), "+r"(done)           \
			 : "c"(index));                                \
	*(value) = high << 32 | low;                                   \
	return done

bool rdmsr_checked(uint32_t msr, uint64_t *value)
{
	READ_CHECKED("rdmsr", msr, value);
}

bool rdpmc_checked(uint32_t counter, uint64_t *value)
{
	READ_CHECKED("rdpmc", counter, value);
}

bool wrmsr_checked(uint32_t msr, uint64_t value)
{
	bool done = false;

	__asm__ volatile(MAY_FAULT("wrmsr", "1f") "mov $1, %0\n1:"
			 : "+r"(done)
			 : "c"(msr), "a"(value), "d"(value >> 32)
			 : "memory");
	return done;
}
