/* The median, the spread and Welch's t-test. */
#include "tools/bareprof/counts/statistics.h"

#include <math.h>

#include "tools/lib/array.h"

#define ANGLE_STEP 0.0005

static int compare_values(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;

	return (first > second) - (first < second);
}

double median_of(const double *values)
{
	size_t count = arrlenu(values);
	double *sorted = allocate(count, sizeof(*sorted));

	for (size_t i = 0; i < count; i++)
		sorted[i] = values[i];
	qsort(sorted, count, sizeof(*sorted), compare_values);
	double median = count ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : NAN;
	free(sorted);
	return median;
}

double spread_of(const double *values)
{
	double low = INFINITY, high = -INFINITY, median = median_of(values);

	ARRAY_FOREACH(value, values) {
		low = fmin(low, *value);
		high = fmax(high, *value);
	}
	return high > low ? 100 * (high - low) / (median > 0 ? median : high) : 0;
}

/* Summed as offsets from the first value, so that equal values give exactly that value. */
static double mean_of(const double *values)
{
	double sum = 0;

	ARRAY_FOREACH(value, values)
		sum += *value - values[0];
	return values ? values[0] + sum / (double)arrlenu(values) : NAN;
}

static double variance_of_mean(const double *values)
{
	double count = (double)arrlenu(values), mean = mean_of(values), sum = 0;

	ARRAY_FOREACH(value, values)
		sum += (*value - mean) * (*value - mean);
	return sum / (count - 1) / count;
}

/* Student's distribution, as a function of the angle atan(t / sqrt(freedom)), has this density. */
static double density(double angle, double freedom)
{
	return pow(cos(angle), freedom - 1) * 2 / sqrt(M_PI) *
	       exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2));
}

/* The t that is exceeded, in either direction, with this chance. The tail is summed inwards. */
static double critical_t(double freedom, double chance)
{
	double angle = M_PI / 2, area;

	while ((area = density(angle - ANGLE_STEP / 2, freedom) * ANGLE_STEP) < chance) {
		chance -= area;
		angle -= ANGLE_STEP;
	}
	return sqrt(freedom) * tan(angle - ANGLE_STEP * chance / area);
}

struct difference difference_of(const double *before, const double *after, double chance)
{
	struct difference difference = {mean_of(before), mean_of(after), NAN};
	const double *more = arrlenu(before) > arrlenu(after) ? before : after;
	double count = (double)arrlenu(more), variance, freedom = count - 1;

	if (count < 2)
		return difference;
	if (arrlenu(before) < 2 || arrlenu(after) < 2) {
		variance = variance_of_mean(more) * (count + 1);
	} else {
		double a = variance_of_mean(before), b = variance_of_mean(after);

		variance = a + b;
		freedom = variance * variance /
			  (a * a / (double)(arrlenu(before) - 1) +
			   b * b / (double)(arrlenu(after) - 1));
	}
	difference.margin = variance > 0 && isfinite(freedom)
				    ? critical_t(freedom, chance) * sqrt(variance)
				    : 0;
	return difference;
}

struct difference difference_of_pairs(const double *before, const double *after, double chance)
{
	double *changes = NULL;

	for (size_t i = 0; i < arrlenu(before); i++)
		arrput(changes, after[i] - before[i]);
	double error = sqrt(variance_of_mean(changes));

	arrfree(changes);
	return (struct difference){mean_of(before), mean_of(after),
				   critical_t((double)arrlenu(before) - 1, chance) * error};
}
