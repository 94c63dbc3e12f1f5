/*
 * The branch predictor. Returns have a stack. Conditional and indirect branches share a small TAGE
 * predictor: tables indexed by ever longer paths of branches, of which the longest match wins.
 * Steady branches are left out of those paths.
 */
#pragma once

#include "tools/vpmu/core/events.h"
#include "tools/vpmu/core/uarch.h"

#define PREDICTOR_TABLES 3
#define BASE_BITS        14
#define RETURN_STACK     32
#define STEADY_RUN       64

/* An outcome is a hash of how far a branch jumps. It is 0 if the branch is not taken. */
struct prediction {
	uint16_t outcome;
	uint8_t confidence;
	uint8_t tag; /* in the base table: how many more right guesses make the branch steady */
};

struct predictor {
	uint64_t near_path, far_path; /* hashes of the last 16 and 64 branches */
	unsigned shift;               /* from a hash to an index */
	unsigned top;
	struct prediction *tables;
	uint64_t returns[RETURN_STACK];
	struct prediction base[BIT(BASE_BITS)];
};

/* `predictor` must be zeroed. */
void predictor_init(struct predictor *predictor, const struct uarch *uarch);
void predictor_free(struct predictor *predictor);

/* For predictor_judge() alone. */
bool predictor_consult(struct predictor *predictor, struct prediction *base, uint64_t next,
		       uint16_t outcome);

enum verdict {
	VERDICT_STEADY, /* the predictor need not hear of this branch while it goes the same way */
	VERDICT_RIGHT,
	VERDICT_WRONG,
};

static inline void predictor_extend_paths(struct predictor *predictor, uint64_t next, uint64_t to)
{
	uint64_t footprint = (next ^ to << 7) * GOLDEN_RATIO >> 48;

	predictor->near_path = predictor->near_path << 4 ^ footprint;
	predictor->far_path = predictor->far_path << 1 ^ footprint;
}

/* Predicts the branch that ends at `next`, and learns that it went to `to`. */
static inline enum verdict predictor_judge(struct predictor *predictor, enum branch_kind kind,
					   uint64_t next, uint64_t to)
{
	bool known = kind == BRANCH_CALL || kind >= BRANCH_JUMP;
	enum verdict verdict = VERDICT_STEADY;

	if (kind == BRANCH_CALL || kind == BRANCH_INDIRECT_CALL) {
		predictor->returns[++predictor->top % RETURN_STACK] = next;
		verdict = VERDICT_RIGHT;
	} else if (kind == BRANCH_RETURN) {
		known = predictor->returns[predictor->top-- % RETURN_STACK] == to;
		verdict = VERDICT_RIGHT;
	}
	if (!known) {
		uint16_t outcome = (uint16_t)((to - next) * GOLDEN_RATIO >> 48);
		struct prediction *base =
			&predictor->base[(next ^ next >> BASE_BITS) % BIT(BASE_BITS)];

		if (base->tag || base->outcome != outcome)
			verdict = predictor_consult(predictor, base, next, outcome) ? VERDICT_WRONG
										    : VERDICT_RIGHT;
	}
	if (verdict != VERDICT_STEADY)
		predictor_extend_paths(predictor, next, to);
	return verdict;
}
