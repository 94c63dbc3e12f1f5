/* The counts that `bareprof cover` left in a profile. Lists are arrays (array.h). */
#pragma once

#include "common/cover.h"
#include "tools/lib/array.h"
#include "tools/report/symbols/image.h"
#include "tools/serial-decode/record.h"

/* All addresses are link addresses. */
struct covered_edge {
	uint64_t from, to, count;
};

/* Each instruction from `start` up to the next level was executed `count` times. */
struct covered_level {
	uint64_t start, count;
};

struct covered_file {
	struct image *image;
	struct cover_range *ranges;
	struct covered_edge *edges; /* those that start in a range, in order */
	struct covered_level *levels;
};

struct coverage {
	struct covered_file *files; /* none if `bareprof cover` did not make the profile */
	enum cover_method method;
	bool keeps_trace;
	const char *trouble; /* why counts are missing, or NULL */
	const char *root;
};

/* `root` is a folder to look for files in first, or NULL. Says so if counts are missing. */
struct coverage *coverage_load(const char *path, const char *root);

/* The same, but a profile without coverage is fatal. */
struct coverage *coverage_require(const char *path, const char *root);

void coverage_free(struct coverage *coverage);

/* How often the instruction at an address in the ranges ran. */
uint64_t coverage_count(const struct covered_file *file, uint64_t address);

/* How often the branch at an address was taken. */
uint64_t coverage_taken(const struct covered_file *file, uint64_t address);

bool coverage_includes(const struct covered_file *file, uint64_t address);
