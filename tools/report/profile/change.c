/* Tests whether a difference between two profiles is statistically significant. */
#include "tools/report/profile/change.h"

#include <math.h>

#define FALSE_ALARMS    0.05
#define PERIOD_VARIANCE (1.0 / 12) /* at most, from dithering, in squared mean periods */

static double mean_period(struct tally all)
{
	return (double)all.weight / (double)max_u64(all.samples, 1);
}

/*
 * With no change, both sides sample one true weight. The number of samples varies only by the
 * dithering of periods, and how many of them fall in the part is binomial.
 */
static double standard_errors(const struct tally part[SIDES], const struct tally all[SIDES])
{
	double now = (double)part[SIDE_NEW].weight, period_now = mean_period(all[SIDE_NEW]);
	double before = (double)part[SIDE_OLD].weight, period_before = mean_period(all[SIDE_OLD]);
	double share = (now + before) /
		       fmax((double)all[SIDE_NEW].weight + (double)all[SIDE_OLD].weight, 1);
	double variance =
		(now * period_before + before * period_now) * (1 - share + share * PERIOD_VARIANCE);

	return variance > 0 ? fabs(now - before) / sqrt(variance) : 0;
}

bool change_is_real(const struct tally part[SIDES], const struct tally all[SIDES], size_t tests)
{
	return erfc(standard_errors(part, all) / sqrt(2)) * (double)tests < FALSE_ALARMS;
}

/* A change of three standard errors counts half, and one of six nearly in full. */
double change_importance(const struct tally part[SIDES], const struct tally all[SIDES])
{
	double odds = pow(standard_errors(part, all) / 3, 4);

	return fabs((double)part[SIDE_NEW].weight - (double)part[SIDE_OLD].weight) * odds /
	       (1 + odds);
}

const char *change_text(const struct tally part[SIDES])
{
	double now = (double)part[SIDE_NEW].weight, before = (double)part[SIDE_OLD].weight;

	if (!part[SIDE_OLD].weight || !part[SIDE_NEW].weight)
		return part[SIDE_NEW].weight ? "new" : "gone";
	return intern_format("%+.1f%%", 100 * (now - before) / before);
}
