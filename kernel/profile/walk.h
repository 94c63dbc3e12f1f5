/* A walk in progress: shared by its fast loops (unwind.c) and its general step (unwind_step.c). */
#pragma once

#include "kernel/profile/unwind.h"

#define WALK_GOES_ON CHAIN_ENDS
#define WALK_RESTART (CHAIN_ENDS + 1) /* a rule needs RBX, which the fast loops do not follow */

typedef uint64_t stack_word __attribute__((aligned(1), may_alias));

/*
 * `frame` is the next to be stored, at `out`. The other registers are followed lazily: each is
 * known only for the frame whose place in the output is given beside it.
 */
struct walk {
	struct unwinder *unwinder;
	uint64_t frame, sp;
	uint64_t *out;
	uint64_t rbp, rbx;
	const uint64_t *rbp_known, *rbx_known;

	/* Where a trap or signal saved every register, and the index there of each. */
	const stack_word *saved;
	const uint8_t *layout;
	const uint64_t *saved_known;
};

extern const uint8_t walk_trap_layout[];

static inline size_t walk_slot(uint64_t frame)
{
	return frame % UNWIND_CACHE_SIZE;
}

/* The end of the window that holds `size` bytes at `address`, or 0. */
uint64_t walk_window_end(struct unwinder *unwinder, uint64_t address, size_t size);

/* NULL if the frame is not in code. */
const struct unwind_rule *walk_rule(const struct unwinder *unwinder, uint64_t frame);

/* Brings `rbp` up to date after plain frames. */
void walk_recover_rbp(struct walk *walk);

/* Stores the frame and moves to its caller. Returns WALK_GOES_ON, WALK_RESTART or a chain_end. */
unsigned walk_step(struct walk *walk, const struct unwind_rule *rule);
