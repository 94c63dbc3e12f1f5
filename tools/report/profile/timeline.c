/* Divides the samples of a profile into equal steps of time. */
#include "tools/report/profile/timeline.h"

struct slicer {
	struct profile *profile;
	uint32_t *leaves; /* the function of each stack, or NO_INDEX if it does not count */
	struct timeline timeline;
	uint64_t *weights; /* for each slice, of each function */
	size_t last;
};

static uint64_t round_step(uint64_t least)
{
	uint64_t step = 1;

	while (step < least / 5 + (least % 5 > 0))
		step *= 10;
	return step >= least ? step : 2 * step >= least ? 2 * step : 5 * step;
}

static void add_sample(void *context, const struct visit *visit)
{
	struct slicer *slicer = context;
	size_t index = timeline_index(&slicer->timeline, slicer->last, visit->nanoseconds);
	uint32_t function = slicer->leaves[visit->stack - slicer->profile->stacks];

	if (function == NO_INDEX || index >= slicer->timeline.count)
		return;
	slicer->last = index;
	slicer->timeline.slices[index].tally.samples++;
	slicer->weights[index * arrlenu(slicer->profile->functions) + function] += visit->period;
}

static void sum_slice(struct slice *slice, const struct function *functions,
		      const uint64_t *weights)
{
	for (size_t i = 0; i < arrlenu(functions); i++) {
		slice->tally.weight += weights[i];
		if (weights[i] > slice->hottest_weight) {
			slice->hottest = &functions[i];
			slice->hottest_weight = weights[i];
		}
	}
}

struct timeline timeline_steps(const struct profile *profile, uint32_t event, size_t most)
{
	uint64_t first = profile_nanoseconds(profile, profile->run.first_sample_tsc);
	uint64_t last = profile_nanoseconds(profile, profile->run.last_sample_tsc);
	uint64_t samples = profile->events[event].total.samples;
	struct timeline timeline = {.step = 1};

	if (!samples)
		return timeline;
	/* With only a few samples in each, slices would show nothing but noise. */
	timeline.step = round_step((last - first) / min_u64(most, samples / 8 + 1) + 1);
	timeline.start = first - first % timeline.step;
	timeline.count = (last - timeline.start) / timeline.step + 1;
	return timeline;
}

struct timeline profile_timeline(struct profile *profile, uint32_t event, size_t most)
{
	struct slicer slicer = {.profile = profile,
				.timeline = timeline_steps(profile, event, most)};
	struct timeline *timeline = &slicer.timeline;

	if (!timeline->count)
		return *timeline;
	timeline->slices = allocate(timeline->count, sizeof(struct slice));
	slicer.weights = allocate(timeline->count * arrlenu(profile->functions), sizeof(uint64_t));
	ARRAY_FOREACH(stack, profile->stacks)
		arrput(slicer.leaves, stack_counts(profile, stack, event)
					      ? profile->paths[stack->path].functions[0]
					      : NO_INDEX);
	profile_replay(profile, add_sample, &slicer);
	for (size_t i = 0; i < timeline->count; i++)
		sum_slice(&timeline->slices[i], profile->functions,
			  &slicer.weights[i * arrlenu(profile->functions)]);
	arrfree(slicer.leaves);
	free(slicer.weights);
	return *timeline;
}
