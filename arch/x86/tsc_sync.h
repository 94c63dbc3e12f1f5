/* Brings a new CPU's TSC into step with the boot CPU's, so that no clock goes back. Boot only. */
#pragma once

#include "common/base.h"

/* The new CPU's TSC is ahead of the boot CPU's by at least `low` ticks, and at most `high`. */
struct tsc_skew {
	int64_t low, high;
};

#define TSC_SKEW_UNKNOWN ((struct tsc_skew){INT64_MIN, INT64_MAX})

/* The new CPU read `theirs` at some time between the boot CPU's readings `before` and `after`. */
static inline void tsc_skew_narrow(struct tsc_skew *skew, uint64_t before, uint64_t theirs,
				   uint64_t after)
{
	if ((int64_t)(theirs - after) > skew->low)
		skew->low = (int64_t)(theirs - after);
	if ((int64_t)(theirs - before) < skew->high)
		skew->high = (int64_t)(theirs - before);
}

/* Whether no reading was less than one that the other CPU had made before it. */
static inline bool tsc_skew_is_hidden(struct tsc_skew skew)
{
	return skew.low <= 0 && skew.high >= 0;
}

/* What to add to the new CPU's TSC. */
static inline uint64_t tsc_skew_correction(struct tsc_skew skew)
{
	return -(uint64_t)(skew.low / 2 + skew.high / 2);
}

/*
 * The boot CPU leads while the new CPU follows. The leader returns false if the two TSCs still
 * disagree after several corrections.
 */
bool tsc_sync_lead(void);
void tsc_sync_follow(void *unused);

/* Moves this CPU's TSC, where the machine allows that. It may also be called after the boot. */
void tsc_add(uint64_t ticks);
