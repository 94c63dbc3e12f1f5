/* Finds the results that the UEFI loader has saved (common/stick.h). */
#pragma once

#include "common/base.h"

struct stick_results {
	const char *path; /* of a stream that holds the newest result of each run, in order */
	bool lacks_last_run;
};

/*
 * `source` is a folder, a disk or an image of one, and having no results there is fatal. Any other
 * source is taken to be a stream itself.
 */
struct stick_results stick_results(const char *source);
