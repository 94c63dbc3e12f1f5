/* Summaries of a few repeated measurements. */
#pragma once

#include "common/base.h"

/* `values` is an array of array.h, not empty. */
double median_of(const double *values);

/* From the smallest to the largest, in percent of the median. */
double spread_of(const double *values);

/* The difference of two means, and half the width of its confidence interval. */
struct difference {
	double before, after;
	double margin; /* NAN if each side has only one value */
};

/* By the paired t-test, for two values or more that were measured under the same conditions. */
struct difference difference_of_pairs(const double *before, const double *after, double chance);

/*
 * By Welch's t-test; the interval misses the true difference with this `chance`. A side that has
 * only one value is taken to vary as the other does.
 */
struct difference difference_of(const double *before, const double *after, double chance);
