/* Predicts the branches that do not always go the same way. */
#include "tools/vpmu/core/predictor.h"

#include <stdlib.h>

#include "tools/vpmu/core/cache.h"

#define CONFIDENCE_MAX 3

void predictor_init(struct predictor *predictor, const struct uarch *uarch)
{
	predictor->bits = uarch->predictor_bits;
	predictor->tables =
		core_allocate(PREDICTOR_TABLES * BIT(predictor->bits), sizeof(struct prediction));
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

/* The tables see the last 3, 8, 16 and 64 taken branches. */
static struct prediction *locate(const struct predictor *predictor, unsigned table, uint64_t next,
				 uint8_t *tag)
{
	static const unsigned dropped_bits[PREDICTOR_TABLES - 1] = {52, 32, 0};
	uint64_t path = table < COUNT_OF(dropped_bits) ? predictor->near_path << dropped_bits[table]
						       : predictor->far_path;
	uint64_t hash = ((path ^ path >> 32) + (next << 12)) * GOLDEN_RATIO;

	*tag = (uint8_t)(hash >> 40) | 1;
	return &predictor->tables[(uint64_t)table << predictor->bits |
				  hash >> (64 - predictor->bits)];
}

/* After a wrong guess, a table with a longer path gets the chance to do better. */
static void allocate(struct predictor *predictor, unsigned table, uint64_t next, uint16_t outcome)
{
	for (; table < PREDICTOR_TABLES; table++) {
		uint8_t tag;
		struct prediction *entry = locate(predictor, table, next, &tag);

		if (!entry->confidence) {
			*entry = (struct prediction){.outcome = outcome, .tag = tag};
			return;
		}
		entry->confidence--;
	}
}

bool predictor_consult(struct predictor *predictor, struct prediction *base, uint64_t next,
		       uint16_t outcome)
{
	struct prediction *longest = base, *trusted = base;
	unsigned matched = 0;

#pragma GCC unroll 4
	for (unsigned table = 0; table < PREDICTOR_TABLES; table++) {
		uint8_t tag;
		struct prediction *entry = locate(predictor, table, next, &tag);

		if (entry->tag != tag)
			continue;
		longest = entry;
		matched = table + 1;
		if (entry->confidence) /* a new entry must be right once before it is believed */
			trusted = entry;
	}

	bool missed = (base->tag ? trusted : base)->outcome != outcome;
	if (missed && longest->outcome != outcome)
		allocate(predictor, matched, next, outcome);
	base->tag = base->outcome == outcome ? base->tag - 1 : STEADY_RUN;
	train(base, outcome);
	if (trusted != base && trusted != longest)
		train(trusted, outcome);
	if (longest != base)
		train(longest, outcome);
	return missed;
}
