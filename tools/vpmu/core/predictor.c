/* Predicts the branches that do not always go the same way. */
#include "tools/vpmu/core/predictor.h"

#include <stdlib.h>

#include "tools/vpmu/core/cache.h"

#define CONFIDENCE_MAX 3

void predictor_init(struct predictor *predictor, const struct uarch *uarch)
{
	predictor->shift = 64 - uarch->predictor_bits;
	predictor->tables = core_allocate(PREDICTOR_TABLES * BIT(uarch->predictor_bits),
					  sizeof(struct prediction));
}

void predictor_free(struct predictor *predictor)
{
	free(predictor->tables);
}

static void train(struct prediction *prediction, uint16_t outcome)
{
	if (prediction->outcome == outcome)
		prediction->confidence =
			(uint8_t)min_u64(prediction->confidence + 1U, CONFIDENCE_MAX);
	else if (prediction->confidence)
		prediction->confidence--;
	else
		prediction->outcome = outcome;
}

struct lookup {
	struct prediction *entry;
	uint8_t tag;
};

/* The tables see the last 4, 16 and 64 branches. */
ALWAYS_INLINE struct lookup look_up(const struct predictor *predictor, unsigned table,
				    uint64_t next)
{
	uint64_t paths[PREDICTOR_TABLES] = {(uint16_t)predictor->near_path, predictor->near_path,
					    predictor->far_path};
	uint64_t hash = (paths[table] ^ next << 16) * GOLDEN_RATIO;

	return (struct lookup){
		&predictor->tables[(hash >> predictor->shift) * PREDICTOR_TABLES + table],
		(uint8_t)((hash >> 40) + (paths[table] >> 56)) | 1};
}

/* After a wrong guess, a table with a longer path gets the chance to do better. */
static void allocate(struct predictor *predictor, unsigned table, uint64_t next, uint16_t outcome)
{
	for (; table < PREDICTOR_TABLES; table++) {
		struct lookup found = look_up(predictor, table, next);

		if (!found.entry->confidence) {
			*found.entry = (struct prediction){.outcome = outcome, .tag = found.tag};
			return;
		}
		found.entry->confidence--;
	}
}

/* Looks in the tables from the longest path down. A new entry must be right once to be believed. */
static bool predict(struct predictor *predictor, const struct prediction *base, uint64_t next,
		    uint16_t outcome)
{
	unsigned longest = 0;
	bool missed = base->outcome != outcome, learnt = false;

#pragma GCC unroll 3
	for (unsigned table = PREDICTOR_TABLES; table--;) {
		struct lookup found = look_up(predictor, table, next);

		if (found.entry->tag != found.tag)
			continue;
		bool believed = found.entry->confidence, right = found.entry->outcome == outcome;
		train(found.entry, outcome);
		if (!longest) {
			longest = table + 1;
			learnt = right;
		}
		if (believed) {
			missed = !right;
			break;
		}
	}
	if (missed && !learnt)
		allocate(predictor, longest, next, outcome);
	return missed;
}

__attribute__((noinline)) bool predictor_consult(struct predictor *predictor,
						 struct prediction *base, uint64_t next,
						 uint16_t outcome)
{
	bool missed = predict(predictor, base, next, outcome) || !base->tag;

	base->tag = base->outcome == outcome ? base->tag - 1 : STEADY_RUN;
	train(base, outcome);
	return missed;
}
