/* The options that say what to sample, for `record` and for commands that show a run live. */
#pragma once

#include "tools/bareprof/run/run.h"

/* Starts zeroed but for `run`. */
struct sampling {
	struct invocation *run;
	uint64_t period, frequency;
	bool wants_data;
	uint32_t counted; /* a mask of the events that are only counted */
};

/* A child parser, whose input is a struct sampling. */
extern const struct argp sampling_argp;

/* After run_parse: gives the run its default event, and each sampled event its rate. */
void sampling_finish(const struct sampling *sampling);

/* Appends the events of one -e argument, or ends with a usage error. */
void run_add_events(struct invocation *run, const char *list);
