/* The plugin's arguments. */
#pragma once

#include "tools/vpmu/pmu/pmu.h"

struct options {
	struct processor processor;
	const char *stats; /* a file name inside `argv`, or NULL */
};

/* Each argument is "key=value". On failure it has said why on standard error. */
bool options_parse(struct options *options, int argc, char *const *argv);
