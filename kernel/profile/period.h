/* How many events pass between the samples of one event on one CPU. All of it is safe in NMI. */
#pragma once

#include "common/sample.h"

#define PERIOD_MAX INT32_MAX

struct period {
	uint64_t mean;
	uint32_t choices[DITHER_CHOICES]; /* they average `mean` */
	uint32_t dither;                  /* odd */
	uint32_t random;                  /* for first periods */
	uint32_t until_tuning;            /* samples */
	uint64_t lowest, highest;
	uint64_t ticks_per_sample; /* to steer towards, or 0 to keep the mean */
	uint64_t tuned_at;
};

/*
 * No period will lie outside [min, max]. Returns the mean, which is not `mean` if that had to be
 * limited. Set `ticks_per_sample` and `tuned_at` afterwards to steer by a frequency.
 */
uint64_t period_start(struct period *period, uint64_t mean, uint64_t min, uint64_t max,
		      uint64_t seed);

void period_tune(struct period *period, uint64_t now);

/* The period that follows a sample taken at `now`. It may change the mean. */
static inline uint32_t period_next(struct period *period, uint64_t now)
{
	if (unlikely(--period->until_tuning == 0))
		period_tune(period, now);
	period->dither = dither_next(period->dither);
	return period->choices[dither_choice(period->dither)];
}

/* A thread's first period is any part of a whole one, so that short threads get their share. */
static inline uint32_t period_first(struct period *period)
{
	period->random = period->random * 1664525 + 1013904223;
	return (uint32_t)max_u64((period->random * period->mean >> 32) + 1, period->lowest);
}
