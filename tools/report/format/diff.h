/* Two profiles side by side. Functions match by name, so the program may have been rebuilt. */
#pragma once

#include "tools/report/profile/change.h"

struct comparison {
	const char *paths[SIDES];
	struct profile *profiles[SIDES];
	uint32_t events[SIDES];
	double percent_limit; /* the table lists noise from this size on; the SVG leaves out smaller
				 frames */
	bool by_total;        /* compare functions with all that they call */
};

void print_diff_table(FILE *out, const struct comparison *comparison);

/* The new profile's flame graph, coloured by change. */
void print_diff_svg(FILE *out, const struct comparison *comparison);

/* A page with the table of changes, in which either profile can be explored. */
void print_diff_html(FILE *out, const struct comparison *comparison);
