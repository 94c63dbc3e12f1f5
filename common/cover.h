/* Branch tracing: what the host asks for, and the payloads of NOTE_COVERAGE and NOTE_TRACE. */
#pragma once

#include "common/note.h"

#define COVER_MAX_RANGES 65536

/* Each NOTE_COVERAGE starts with one of these, as a uint32_t. Readers skip other values. */
enum cover_part {
	COVER_TARGETS, /* struct cover_targets */
	COVER_BLOCKS,  /* struct cover_blocks */
};

enum cover_method {
	COVER_BY_INSTRUCTION, /* the trap flag alone */
	COVER_BY_BRANCH,      /* with DEBUGCTL.BTF and the last-branch record */
	COVER_BY_BATCH,       /* an interrupt each time that the LBR is nearly full */
};

/* Link addresses. A file's ranges are sorted and disjoint. */
struct cover_range {
	uint64_t start, end;
};

struct cover_file {
	uint32_t first_range, range_count;
	uint32_t build_id_size, pad;
	uint8_t build_id[NOTE_MAX_BUILD_ID];
	char path[PMCLOG_MAX_PATH]; /* on the host */
};

/* The plan's details, and the first note. The ranges follow the files. */
struct cover_targets {
	uint32_t part;
	uint32_t keeps_trace;
	uint32_t file_count, range_count;
	struct cover_file files[];
};

static inline size_t cover_targets_size(const struct cover_targets *targets)
{
	return sizeof(*targets) + targets->file_count * sizeof(struct cover_file) +
	       targets->range_count * sizeof(struct cover_range);
}

static inline const struct cover_range *cover_ranges(const struct cover_targets *targets,
						     const struct cover_file *file)
{
	return (const struct cover_range *)&targets->files[targets->file_count] + file->first_range;
}

/* The index of the first range that ends above `address`, or `count`. */
static inline size_t cover_range_from(const struct cover_range *ranges, size_t count,
				      uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (ranges[middle].end <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/*
 * A basic block: code ran straight from `start` up to the instruction at `end`. If `branched`, that
 * ran too and jumped to `to`. All three are link addresses of the file.
 */
struct cover_block {
	uint64_t start, end, to;
	uint32_t file, branched;
	uint64_t count;
};

/* The same basic block may come in several notes, and may reach outside the ranges. */
struct cover_blocks {
	uint32_t part;
	uint32_t method; /* enum cover_method */
	struct cover_block blocks[];
};

/* Run-time addresses. `from` is 0 where the thread arrives from code that is not traced. */
struct cover_step {
	uint64_t from, to;
};

/* NOTE_TRACE: one thread's taken branches, in order. */
struct cover_trace {
	uint32_t pid, tid;
	struct cover_step steps[];
};
