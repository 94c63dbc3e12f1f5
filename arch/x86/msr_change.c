#include "arch/x86/msr_change.h"

/* A register that already has the bits is left alone, so one that CPUs share is undone once. */
bool msr_change(struct msr_changes *changes, uint32_t msr, uint64_t mask, uint64_t value)
{
	uint64_t old;

	if (changes->count == COUNT_OF(changes->made) || !rdmsr_checked(msr, &old))
		return false;
	if ((old & mask) == (value & mask))
		return true;
	if (!wrmsr_checked(msr, (old & ~mask) | (value & mask)))
		return false;
	changes->made[changes->count++] = (struct msr_change){msr, mask, old & mask};
	return true;
}

void msr_undo(struct msr_changes *changes)
{
	while (changes->count) {
		const struct msr_change *change = &changes->made[--changes->count];

		wrmsr_checked(change->msr,
			      (rdmsr_or_zero(change->msr) & ~change->mask) | change->old);
	}
}

uint64_t rdmsr_or_zero(uint32_t msr)
{
	uint64_t value;

	return rdmsr_checked(msr, &value) ? value : 0;
}
