/* A sample on its way from the NMI handler to the wire encoder. */
#pragma once

#include "common/pmclog.h"

#define SAMPLE_MAX_BRANCHES 32

/* Why a stack walk ended. The values are stored in profiles. */
enum chain_end {
	CHAIN_COMPLETE,  /* at the outermost frame, or no walk was asked for */
	CHAIN_CUT,       /* deeper than PMCLOG_MAX_FRAMES; the innermost frames are kept */
	CHAIN_NOT_CODE,  /* a return address lay outside all code */
	CHAIN_BAD_FRAME, /* a frame was misaligned, or not above the one before it */
	CHAIN_NO_STACK,  /* a frame lay in memory that is not present */
	CHAIN_BAD_RULE,  /* the call-frame information needs a value that the walk lacks */
	CHAIN_LATE,      /* the thread moved on before its deferred capture */
	CHAIN_ENDS
};

#define BRANCH_MISPREDICTED 0x1U
#define BRANCH_PREDICTED    0x2U /* neither bit: the CPU does not say */

struct branch {
	uint64_t from, to;
	uint16_t cycles; /* since the branch before it; 0 if unknown */
	uint16_t flags;
	uint32_t pad;
} PMCLOG_PACKED;

/*
 * frames[0] is the interrupted instruction. Each later frame is one past a byte of the instruction
 * that it stands for: a return address, or where a trap or signal struck, plus one.
 * `branch_count` branches, newest first, follow the last frame.
 */
struct sample {
	uint64_t tsc;
	uint64_t period; /* the mean period in force; logged apart, in NOTE_PERIOD */
	uint32_t pid, tid;
	uint32_t id;    /* see pmclog_id */
	uint32_t flags; /* as in struct pmclog_callchain */
	uint16_t depth; /* 1 to PMCLOG_MAX_FRAMES */
	uint8_t end;    /* enum chain_end */
	uint8_t branch_count;
	uint32_t dither; /* what chose the period that this sample ends, or 0 */
	uint64_t frames[];
};

/*
 * Periods are drawn from a few around their mean, by a sequence that both ends of the link can
 * follow. So the variety costs nothing on the wire.
 */
#define DITHER_CHOICES 4

static inline uint32_t dither_next(uint32_t dither)
{
	return dither * 0x915f77f5U;
}

static inline unsigned dither_choice(uint32_t dither)
{
	return dither >> 30;
}

#define SAMPLE_MAX_SIZE                                                 \
	(sizeof(struct sample) + PMCLOG_MAX_FRAMES * sizeof(uint64_t) + \
	 SAMPLE_MAX_BRANCHES * sizeof(struct branch))

static inline struct branch *sample_branches(const struct sample *sample)
{
	return (struct branch *)&sample->frames[sample->depth];
}

static inline size_t sample_size(const struct sample *sample)
{
	return sizeof(*sample) + sample->depth * sizeof(uint64_t) +
	       sample->branch_count * sizeof(struct branch);
}
