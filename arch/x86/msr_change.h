/* Changes to a CPU's MSRs that can be undone. Not in NMI. */
#pragma once

#include "arch/x86/msr.h"

struct msr_changes {
	unsigned count;
	struct msr_change {
		uint32_t msr;
		uint64_t mask, old;
	} made[8];
};

/* Sets the bits of `mask` to those of `value`. Returns false if the register refuses. */
bool msr_change(struct msr_changes *changes, uint32_t msr, uint64_t mask, uint64_t value);

/* Puts those bits back, the latest change first. */
void msr_undo(struct msr_changes *changes);

/* Returns 0 for a register that does not exist. */
uint64_t rdmsr_or_zero(uint32_t msr);
