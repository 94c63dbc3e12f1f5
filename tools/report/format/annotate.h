/* One function's source and instructions, with what was measured beside each. */
#pragma once

#include "tools/report/profile/profile.h"

struct mark {
	uint64_t self;   /* the weight of the samples there, or how often it ran */
	uint64_t total;  /* of samples, with those in what it called */
	bool unmeasured; /* it lies outside what was traced */
};

struct annotation {
	struct image *image;
	uint64_t start, end; /* link addresses */

	/* Is called for each instruction in turn, and returns what was measured there. */
	struct mark (*measure)(const void *context, uint64_t address, size_t size);
	const void *context;

	uint64_t whole;       /* marks are shares of this, or counts if it is 0 */
	double percent_limit; /* rows far from any with this share are left out */
};

/* Fatal if the file is missing or has changed. */
void print_annotation(FILE *out, const struct annotation *annotation);
