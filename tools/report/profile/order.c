/* Replays the samples of a profile from memory. */
#include "tools/report/profile/order.h"

#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

/* The system supplies only the pages that are written. Past the first few, huge ones are faster. */
void order_start(struct order *order)
{
	order->samples = reallocate(NULL, ORDER_MAX_SAMPLES, sizeof(*order->samples));

	uintptr_t huge = align_up((uintptr_t)order->samples + HUGE_PAGE / 2, HUGE_PAGE);

	madvise((void *)huge, (uintptr_t)(order->samples + ORDER_MAX_SAMPLES) - huge,
		MADV_HUGEPAGE);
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
	bool *counts = allocate(arrlenu(profile->stacks), sizeof(*counts));
	struct visit each = {0};

	ARRAY_FOREACH(stack, profile->stacks)
		counts[stack - profile->stacks] = stack_counts(profile, stack, stack->event);
	for (size_t i = 0; i < order->count; i++) {
		const struct ordered_sample *sample = &order->samples[i];

		if (!counts[sample->stack])
			continue;
		each.nanoseconds = profile_nanoseconds(profile, sample->tsc);
		each.period = order->sources[sample->source].period;
		each.origin = &profile->origins[order->sources[sample->source].origin];
		each.stack = &profile->stacks[sample->stack];
		visit(context, &each);
	}
	free(counts);
}
