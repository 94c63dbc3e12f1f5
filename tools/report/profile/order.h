/*
 * The order and times of a profile's samples. They take a small part of the file's size, and spare
 * profile_replay from reading it again. A profile with too many samples keeps none.
 */
#pragma once

#include "tools/report/profile/chain_cache.h"
#include "tools/report/profile/profile.h"

struct ordered_sample {
	uint64_t tsc;
	uint32_t stack, source;
};

/* What consecutive samples mostly share. */
struct sample_source {
	uint32_t origin;
	uint64_t period;
};

struct order {
	struct ordered_sample *samples; /* NULL if none are kept */
	size_t count;
	struct sample_source *sources;
};

#define ORDER_MAX_SAMPLES (4 * MIB)

void order_start(struct order *order);
void order_free(struct order *order);
void order_replay(const struct order *order, const struct profile *profile, visitor *visit,
		  void *context);

static inline void order_add(struct order *order, struct cached_chain chain, uint64_t tsc,
			     uint64_t period)
{
	if (!order->samples)
		return;
	if (unlikely(order->count == ORDER_MAX_SAMPLES)) {
		order_free(order);
		return;
	}
	if (!order->sources || arrlast(order->sources).origin != chain.origin ||
	    arrlast(order->sources).period != period)
		arrput(order->sources, ((struct sample_source){chain.origin, period}));
	order->samples[order->count++] =
		(struct ordered_sample){tsc, chain.stack, (uint32_t)arrlenu(order->sources) - 1};
}
