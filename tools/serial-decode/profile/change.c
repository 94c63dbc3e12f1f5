#include "tools/serial-decode/profile/change.h"

#include <math.h>

#define FALSE_ALARMS 0.05

static double mean_period(struct tally all)
{
	return (double)all.weight / (double)max_u64(all.samples, 1);
}

/*
 * With no change, both sides sample one true weight, and each count is Poisson: its weight varies
 * by that true weight times the period. The best estimate of it comes from all samples together.
 */
bool change_is_real(const struct tally part[SIDES], const struct tally all[SIDES], size_t tests)
{
	double now = (double)part[SIDE_NEW].weight, period_now = mean_period(all[SIDE_NEW]);
	double before = (double)part[SIDE_OLD].weight, period_before = mean_period(all[SIDE_OLD]);
	double variance = now * period_before + before * period_now;

	return variance > 0 &&
	       erfc(fabs(now - before) / sqrt(2 * variance)) * (double)tests < FALSE_ALARMS;
}

const char *change_text(const struct tally part[SIDES])
{
	double now = (double)part[SIDE_NEW].weight, before = (double)part[SIDE_OLD].weight;

	if (!part[SIDE_OLD].weight || !part[SIDE_NEW].weight)
		return part[SIDE_NEW].weight ? "new" : "gone";
	return intern_owned(format_text("%+.1f%%", 100 * (now - before) / before));
}
