/* The samples of one event in equal steps of time. */
#pragma once

#include "tools/report/profile/profile.h"

struct slice {
	struct tally tally;
	const struct function *hottest; /* NULL if there are no samples */
	uint64_t hottest_weight;
};

struct timeline {
	uint64_t start, step; /* nanoseconds */
	size_t count;
	struct slice *slices; /* the caller frees them */
};

/* Has no slices yet. The step is a round number, and there are at most `most` + 1 steps. */
struct timeline timeline_steps(const struct profile *profile, uint32_t event, size_t most);

/* Replays the samples, to fill the slices of those steps. */
struct timeline profile_timeline(struct profile *profile, uint32_t event, size_t most);

/* The step that holds a time. A right `guess`, such as the last answer, saves a division. */
static inline size_t timeline_index(const struct timeline *timeline, size_t guess,
				    uint64_t nanoseconds)
{
	uint64_t since = nanoseconds - timeline->start;

	return since - guess * timeline->step < timeline->step ? guess : since / timeline->step;
}
