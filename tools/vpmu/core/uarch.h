/* The sizes and latencies of a microarchitecture. All times are in cycles. */
#pragma once

#include "common/base.h"

#define LINE_SHIFT       6
#define LINE_SIZE        (1U << LINE_SHIFT)
#define WIDTH_MAX        8
#define L1_LINES_MAX     1024
#define DTLB_ENTRIES_MAX 96
#define FILL_BUFFERS_MAX 24

/* `sets` is a power of two. */
struct geometry {
	unsigned sets, ways;
};

/* Where a line was found. */
enum source {
	SOURCE_L1,
	SOURCE_L2,
	SOURCE_L3,
	SOURCE_MEMORY,
	SOURCE_OTHER_CPU, /* which had written it */
	SOURCE_COUNT,
};

/* The kinds of work whose latency differs much between microarchitectures. */
enum work {
	WORK_OTHER,
	WORK_FLOAT_ADD,
	WORK_FLOAT_MULTIPLY,
	WORK_FLOAT_DIVIDE,
	WORK_DIVIDE_32,
	WORK_DIVIDE_64,
	WORK_LOCKED,
	WORK_COUNT,
};

struct uarch {
	unsigned width;  /* operations issued in a cycle */
	unsigned window; /* operations in flight: the size of the reorder buffer */
	unsigned mispredict_penalty;
	unsigned predictor_bits; /* each table of the branch predictor has 2^bits entries */
	unsigned fill_buffers;   /* misses in flight */
	struct geometry l1i, l1d, l2, l3, itlb, dtlb, stlb;
	uint16_t latency[SOURCE_COUNT];  /* from a load to the use of its result */
	uint8_t line_time[SOURCE_COUNT]; /* between the lines of a stream */
	uint8_t work[WORK_COUNT];
};

extern const struct uarch uarch_core2, uarch_nehalem, uarch_haswell, uarch_skylake,
	uarch_golden_cove, uarch_k10, uarch_zen2, uarch_zen4, uarch_zen5;
