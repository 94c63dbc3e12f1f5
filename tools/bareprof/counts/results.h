/* What becomes of the results of `stat`, live or decoded: their format, file and baseline. */
#pragma once

#include <argp.h>

#include "tools/bareprof/counts/counts.h"

#define STATUS_INCREASE 1

/* Starts zeroed. */
struct results {
	enum counts_format format;
	const char *path; /* NULL for standard error; the command's own -o sets it */
	json_t *baseline;
	bool gated;
	bool named_events; /* by -e, so that each of them is judged */
	double limit;      /* percent */
};

/* A child parser for the formats, --baseline and --max-increase. Its input is a struct results. */
extern const struct argp results_argp;

/*
 * Compares and writes a document, which may be NULL, and frees it. Returns 0, or STATUS_INCREASE
 * if a figure passed the limit. Once the results are out, a baseline that does not fit is fatal,
 * and so is a gate with nothing to judge.
 */
int results_deliver(const struct results *results, json_t *document);
