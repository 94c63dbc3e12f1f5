/* Reads the results that Google Benchmark, as a table or as JSON, and Go's `testing` print. */
#pragma once

#include "common/base.h"

/* Starts zeroed. It remembers what earlier lines said, as interned text (intern.h). */
struct harness {
	const char *package, *go_name;
	const char *json_name, *json_iterations, *json_time;
};

struct harness_result {
	const char *name;               /* interned, and safe to show */
	double iterations, nanoseconds; /* for each iteration */
	double resolution;              /* the worth of the last digit that was printed */
};

/* Takes the next line of output, without its end. Returns whether that completed a result. */
bool harness_read(struct harness *harness, const char *line, struct harness_result *result);
