/* How many events pass between the samples of one event on one CPU. All of it is safe in NMI. */
#pragma once

#include "common/sample.h"

#define PERIOD_MAX        INT32_MAX
#define PERIOD_MAX_STALLS 16

struct period {
	/* What each sample needs comes first, and fits in a cache line. */
	uint64_t mean;
	uint32_t choices[DITHER_CHOICES]; /* they average `mean` */
	uint32_t dither;                  /* odd */
	uint32_t until_tuning;            /* in samples */
	uint64_t lowest;
	uint64_t address, repeats; /* the last sample's, and how often it has recurred */

	uint64_t highest;
	uint32_t random;           /* for first periods */
	uint64_t ticks_per_sample; /* to steer towards, or 0 to keep the mean */
	uint64_t tuned_at;
	uint64_t stalled_registers, stalled_at; /* at the last period_throttle */
	uint32_t stalls;                        /* its calls in a row that saw no progress */
	uint32_t until_unthrottling;            /* tunings until a throttled mean is halved */
	uint64_t unthrottled_mean;              /* 0 unless the mean is throttled */
};

/*
 * No period will lie outside [min, max]. Returns the mean, which is not `mean` if that had to be
 * limited. Set `ticks_per_sample` and `tuned_at` afterwards to steer by a frequency.
 */
uint64_t period_start(struct period *period, uint64_t mean, uint64_t min, uint64_t max,
		      uint64_t seed);

void period_tune(struct period *period, uint64_t now);

/*
 * Throttles a period that ends before any instruction retires. Call it, with a hash of the
 * registers, whenever period_is_stalled is true. PERIOD_MAX_STALLS calls in a row with one hash,
 * each within `short_ticks` of the last, double the mean. Returns true if that starts the
 * throttling, which period_tune later undoes step by step.
 */
bool period_throttle(struct period *period, uint64_t registers, uint64_t now, uint64_t short_ticks);

/*
 * Whether many samples in a row have been at this address. There is no branch in it, so that the
 * handler takes the same time for each sample and the intervals stay cheap to send.
 */
static inline bool period_is_stalled(struct period *period, uint64_t address)
{
	period->repeats = (period->repeats + 1) * (address == period->address);
	period->address = address;
	return period->repeats >= PERIOD_MAX_STALLS;
}

/* The period that follows a sample taken at `now`. It may change the mean. */
static inline uint32_t period_next(struct period *period, uint64_t now)
{
	if (unlikely(--period->until_tuning == 0))
		period_tune(period, now);
	period->dither = dither_next(period->dither);
	return period->choices[dither_choice(period->dither)];
}

/*
 * Accounts for the `skid` events between the end of a period and its sample, and returns the next
 * period shortened by them. If it would be too short, they are added to the sample's `weight`
 * instead. The skid is negative if the handler itself caused events, which lengthens the period.
 */
static inline uint32_t period_credit(const struct period *period, uint32_t next, int64_t skid,
				     uint64_t *weight)
{
	if (likely(next - skid >= (int64_t)period->lowest || skid < 0))
		return (uint32_t)(next - skid);
	*weight += (uint64_t)skid;
	return next;
}

/* A thread's first period is a random part of a whole one, so short threads get their share. */
static inline uint32_t period_first(struct period *period)
{
	period->random = period->random * 1664525 + 1013904223;
	return (uint32_t)max_u64((period->random * period->mean >> 32) + 1, period->lowest);
}
