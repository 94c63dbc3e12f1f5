/* The median, the spread and Welch's t-test. */
#include "tools/bareprof/counts/statistics.h"

#include <math.h>

#include "tools/lib/array.h"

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

/* Student's t at 97.5%. Past the table, Fisher's expansion is within 0.002. */
static double critical_t(double freedom)
{
	static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571,
				       2.447,  2.365, 2.306, 2.262, 2.228};
	size_t whole = (size_t)fmax(freedom + 1e-9, 1);

	if (whole <= COUNT_OF(table))
		return table[whole - 1];
	return 1.96 + 2.372 / freedom + 2.823 / (freedom * freedom);
}

struct difference difference_of(const double *before, const double *after)
{
	struct difference difference = {mean_of(before), mean_of(after), NAN};

	if (arrlenu(before) < 2 || arrlenu(after) < 2)
		return difference;
	double a = variance_of_mean(before), b = variance_of_mean(after);
	double weights =
		a * a / (double)(arrlenu(before) - 1) + b * b / (double)(arrlenu(after) - 1);
	difference.margin = a + b > 0 ? critical_t((a + b) * (a + b) / weights) * sqrt(a + b) : 0;
	return difference;
}
