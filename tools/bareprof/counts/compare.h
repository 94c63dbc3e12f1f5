/* Compares the results of `stat` with a baseline. Both are documents of counts.h. */
#pragma once

#include <jansson.h>

#include "common/base.h"

struct gate {
	double limit;    /* percent; INFINITY judges nothing */
	bool all_events; /* otherwise only cycles, or failing that the events of the CPU */
};

struct verdicts {
	unsigned judged, failed, unsure;
};

/* Adds "comparison" and "baseline_command" to `results`. */
struct verdicts compare_results(const json_t *baseline, json_t *results, struct gate gate);
