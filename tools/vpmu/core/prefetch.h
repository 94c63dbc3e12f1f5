/*
 * The prefetcher. It moves no lines: it tells how many lines in advance hardware would have asked
 * for one that misses. That lead grows with a stream, until its misses cost only bandwidth.
 */
#pragma once

#include "common/base.h"

#define PREFETCH_STREAMS 32
#define PREFETCH_STRIDES 64
#define LEAD_MAX         16

struct prefetcher {
	struct stream {
		uint64_t address; /* of its last miss */
		int64_t step;     /* from the miss before that */
		unsigned lead;
	} streams[PREFETCH_STREAMS], strides[PREFETCH_STRIDES];
	unsigned oldest_stream;
};

/* Learns from a miss in L1D by the instruction at `instruction`. Addresses are virtual.
 * Returns 0 if the miss was not foreseen. */
unsigned prefetcher_lead(struct prefetcher *prefetcher, uint64_t instruction, uint64_t address);
