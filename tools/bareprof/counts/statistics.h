/* Summaries of a few repeated measurements. */
#pragma once

#include "common/base.h"

/* `values` is an array of array.h, not empty. */
double median_of(const double *values);

/* From the smallest to the largest, in percent of the median. */
double spread_of(const double *values);

/* The difference of two means, and half the width of its 95% confidence interval. */
struct difference {
	double before, after;
	double margin; /* NAN unless each side has two values */
};

/* By Welch's t-test, which does not assume that both sides vary alike. */
struct difference difference_of(const double *before, const double *after);
