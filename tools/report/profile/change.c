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
 * With no change, both sides sample one true weight. Chance decides whether a sample falls at the
 * edge of a stretch, but inside one only the dithering of periods varies their number. For
 * scattered samples this is the binomial variance, and for a function that runs long it is much
 * less.
 */
static double standard_errors(const struct change *change, const struct tally all[SIDES])
{
	const struct tally *part = change->tally;
	double now = (double)part[SIDE_NEW].weight, period_now = mean_period(all[SIDE_NEW]);
	double before = (double)part[SIDE_OLD].weight, period_before = mean_period(all[SIDE_OLD]);
	double edges = (double)change->stretches /
		       (double)max_u64(part[SIDE_NEW].samples + part[SIDE_OLD].samples, 1);
	double variance = (now * period_before + before * period_now) *
			  (edges + (1 - edges) * PERIOD_VARIANCE);

	return variance > 0 ? fabs(now - before) / sqrt(variance) : 0;
}

bool change_is_real(const struct change *change, const struct tally all[SIDES], size_t tests)
{
	return erfc(standard_errors(change, all) / sqrt(2)) * (double)tests < FALSE_ALARMS;
}

/* A change of three standard errors counts half, and one of six nearly in full. */
double change_importance(const struct change *change, const struct tally all[SIDES])
{
	const struct tally *part = change->tally;
	double odds = pow(standard_errors(change, all) / 3, 4);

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
