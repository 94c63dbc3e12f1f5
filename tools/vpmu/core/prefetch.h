/*
 * The prefetcher. It moves no lines: it tells whether hardware would have foreseen a miss, and such
 * a miss then costs bandwidth instead of latency.
 */
#pragma once

#include "common/base.h"

#define PREFETCH_STREAMS 32
#define PREFETCH_STRIDES 64

struct prefetcher {
	struct stream {
		uint64_t address; /* of its last miss */
		int64_t step;     /* from the miss before that */
	} streams[PREFETCH_STREAMS], strides[PREFETCH_STRIDES];
	unsigned oldest_stream;
};

/* Learns from a miss in L1D by the instruction at `instruction`. Addresses are virtual. */
bool prefetcher_foresaw(struct prefetcher *prefetcher, uint64_t instruction, uint64_t address);
