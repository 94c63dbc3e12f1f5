/* What the commands that read a profile share. */
#pragma once

#include <argp.h>

#include "tools/report/format/format.h"

#define DEFAULT_PROFILE "bareprof.pmclog"

struct reading {
	struct profile_options options;
	const char *event;    /* NULL for the default */
	const char *output;   /* NULL for standard output */
	double percent_limit; /* negative for the default */
};

#define READING_DEFAULTS            \
	{                           \
		.percent_limit = -1 \
	}

/* The shared options, as one child whose input is a struct reading. */
extern const struct argp_child reading_children[];

static inline double reading_limit(const struct reading *reading, double fallback)
{
	return reading->percent_limit < 0 ? fallback : reading->percent_limit;
}

/* Opens the output. If its reader goes away, as with `| head`, the command just ends. */
FILE *reading_open(const struct reading *reading);

/* Closes the output and frees the options. */
void reading_finish(struct reading *reading, FILE *out);

/* For a format that would ignore them. */
void reading_refuse_filters(const struct reading *reading, const char *format);

/* The event to show. Says so if it has no samples, and fails if --function names none of them. */
uint32_t reading_event(const struct reading *reading, const struct profile *profile);
