/* Replays the samples of a profile from memory. */
#include "tools/report/profile/order.h"

/* The system supplies only the pages that are written. */
void order_start(struct order *order)
{
	order->samples = reallocate(NULL, ORDER_MAX_SAMPLES, sizeof(*order->samples));
}

void order_free(struct order *order)
{
	free(order->samples);
	arrfree(order->sources);
	*order = (struct order){0};
}

void order_replay(const struct order *order, const struct profile *profile, visitor *visit,
		  void *context)
{
	for (size_t i = 0; i < order->count; i++) {
		const struct ordered_sample *sample = &order->samples[i];
		const struct sample_source *source = &order->sources[sample->source];
		const struct stack *stack = &profile->stacks[sample->stack];

		if (stack_counts(profile, stack, stack->event))
			visit(context,
			      &(struct visit){
				      .nanoseconds = profile_nanoseconds(profile, sample->tsc),
				      .period = source->period,
				      .origin = &profile->origins[source->origin],
				      .stack = stack,
			      });
	}
}
