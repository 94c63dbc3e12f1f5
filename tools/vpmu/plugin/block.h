/* What the plugin knows of a block that QEMU has translated. */
#pragma once

#include "tools/vpmu/core/operation.h"

/* One instruction of a block. */
struct step {
	uint16_t offset;
	/* The rest is for the modelled core. These two count what comes before the instruction. */
	uint16_t operations;
	uint32_t slots;
	uint8_t memory; /* an enum memory_use */
	bool loads, stores, is_plain_string;
	uint8_t address[2];
	uint8_t scale; /* this and the next are for a prefetch */
	int32_t displacement;
};

/* In place of `longest`: the block must run one instruction at a time, as far as a prefetch. */
#define MUST_BE_STEPPED UINT32_MAX

/* Straight-line code: only the last instruction can be a branch, repeat or flush the TLB. */
struct block {
	uint16_t instructions, branches;
	uint16_t ending;     /* a bit for the class of the last instruction */
	uint16_t last, size; /* the offsets of the last instruction and of the end */
	/* The rest is for the modelled core. */
	uint16_t operation_count;
	uint32_t slots;
	uint32_t longest;    /* the most time that it can take if it hits L1, in slots */
	uint8_t deciders[2]; /* the operands on which its branch depends */
	bool inherits_flags; /* that branch tests the flags of an earlier block */
	uint8_t tlb;
	uint64_t usual_target; /* while its branch is steady, and 0 otherwise */
	struct step *steps;
	struct operation operations[];
};

/* A block while it is being described. Call block_begin() first. */
struct draft {
	struct step steps[INSTRUCTIONS_MAX];
	struct operation operations[INSTRUCTIONS_MAX * OPERATIONS_MAX];
	uint64_t unsaved, awaited; /* a bit for each operand; see hides_prefetch() */
	struct block block;
};

void block_begin(struct draft *draft);
/* Adds an instruction. `uarch` is NULL for the ideal core. */
void block_add(struct draft *draft, const struct uarch *uarch, const uint8_t *bytes, size_t size);
/* Returns a copy that lasts until block_free_all(). */
struct block *block_keep(const struct draft *draft);
void block_free_all(void);
