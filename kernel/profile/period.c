/* Chooses sampling periods: varies them, steers them to a frequency, and throttles them. */
#include "kernel/profile/period.h"

#define TUNING_SAMPLES    UINT64_C(16)
#define MAX_STEP          16
#define THROTTLED_TUNINGS 256

static uint32_t greatest_common_divisor(uint32_t a, uint32_t b)
{
	while (b) {
		uint32_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/*
 * A fixed period can keep hitting the same instruction of a loop, but each further period costs
 * bytes on the wire. Four are enough if their differences have no common divisor and no simple
 * ratio: samples then reach every instruction of a loop of any length.
 */
static void set_mean(struct period *period, uint64_t wanted)
{
	uint32_t mean = (uint32_t)min_u64(max_u64(wanted, period->lowest), period->highest);
	uint32_t far = (uint32_t)(mean * UINT64_C(242) / 1024),
		 near = (uint32_t)(mean * UINT64_C(92) / 1024);

	while (near && greatest_common_divisor(far - near, 2 * near) != 1)
		near--;
	period->mean = mean;
	period->choices[0] = mean - far;
	period->choices[1] = mean - near;
	period->choices[2] = mean + near;
	period->choices[3] = mean + far;
}

/* The choices lie within a quarter of the mean, so the mean stays that far inside the limits. */
uint64_t period_start(struct period *period, uint64_t mean, uint64_t min, uint64_t max,
		      uint64_t seed)
{
	uint32_t random = (uint32_t)(seed * GOLDEN_RATIO >> 32);

	*period = (struct period){
		.dither = random | 1,
		.random = random,
		.until_tuning = TUNING_SAMPLES,
		.lowest = max_u64(min + min / 3, 1),
		.highest = min_u64(max, PERIOD_MAX) / 5 * 4,
	};
	set_mean(period, mean);
	return period->mean;
}

bool period_throttle(struct period *period, uint64_t registers, uint64_t now, uint64_t short_ticks)
{
	bool is_stuck =
		registers == period->stalled_registers && now - period->stalled_at < short_ticks;
	bool is_first = !period->unthrottled_mean;

	period->stalled_registers = registers;
	period->stalled_at = now;
	period->stalls = is_stuck ? period->stalls + 1 : 0;
	if (period->stalls < PERIOD_MAX_STALLS)
		return false;
	if (is_first)
		period->unthrottled_mean = period->mean;
	period->stalls = 0;
	period->until_unthrottling = THROTTLED_TUNINGS;
	set_mean(period, 2 * period->mean);
	return is_first;
}

/* Halves a throttled mean now and then, because a spin loop only looks like a stuck program. */
static void unthrottle(struct period *period)
{
	if (--period->until_unthrottling)
		return;
	period->until_unthrottling = THROTTLED_TUNINGS;
	set_mean(period, max_u64(period->mean / 2, period->unthrottled_mean));
	if (period->mean == period->unthrottled_mean)
		period->unthrottled_mean = 0;
}

/* Small drifts are left alone: each change of the mean costs a record in the log. */
void period_tune(struct period *period, uint64_t now)
{
	period->until_tuning = TUNING_SAMPLES;
	if (period->unthrottled_mean)
		unthrottle(period);
	if (!period->ticks_per_sample || period->unthrottled_mean)
		return;

	uint64_t wanted = period->ticks_per_sample * TUNING_SAMPLES;
	uint64_t taken =
		min_u64(max_u64(now - period->tuned_at, wanted / MAX_STEP + 1), wanted * MAX_STEP);

	period->tuned_at = now;
	if (taken * 3 < wanted * 2 || taken * 2 > wanted * 3)
		set_mean(period, (period->mean * (wanted * 256 / taken) + 128) / 256);
}
