/* A sample on its way from the NMI handler to the wire encoder. */
#pragma once

#include "common/access.h"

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

/* What a sample may carry beside its call chain. It has at most one part of each kind. */
enum sample_part_kind {
	PART_BRANCHES, /* 1 to SAMPLE_MAX_BRANCHES of struct branch, newest first */
	PART_ACCESS,   /* struct access */
	PART_REWIND,   /* only while the kernel defers a sample; see kernel/profile/rewind.h */
};

struct sample_part {
	uint32_t kind;  /* enum sample_part_kind */
	uint32_t words; /* the size of the payload, in units of 8 bytes */
	uint64_t payload[];
};

#define SAMPLE_MAX_BRANCHES 32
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
 * The parts follow the last frame, so they are added once `depth` is final.
 */
struct sample {
	uint64_t tsc;
	uint64_t period; /* the mean period in force; logged apart, in NOTE_PERIOD */
	uint32_t pid, tid;
	uint32_t id;        /* see pmclog_id */
	uint32_t flags;     /* as in struct pmclog_callchain */
	uint16_t depth;     /* 1 to PMCLOG_MAX_FRAMES */
	uint8_t end;        /* enum chain_end */
	uint8_t part_words; /* the size of all parts, in units of 8 bytes */
	uint32_t dither;    /* the value that chose this sample's period, or 0 */
	uint64_t frames[];
};

/*
 * Each period is one of a few around the mean, chosen by a pseudo-random sequence, the dither. The
 * decoder can follow that sequence, so varying the periods costs nothing on the wire.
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

/* The room for the largest part of every kind. */
#define SAMPLE_MAX_PARTS_SIZE                                                           \
	(3 * sizeof(struct sample_part) + SAMPLE_MAX_BRANCHES * sizeof(struct branch) + \
	 sizeof(struct access) + (2 + SAMPLE_MAX_BRANCHES) * sizeof(uint64_t))
#define SAMPLE_MAX_SIZE \
	(sizeof(struct sample) + PMCLOG_MAX_FRAMES * sizeof(uint64_t) + SAMPLE_MAX_PARTS_SIZE)

_Static_assert(SAMPLE_MAX_PARTS_SIZE / 8 <= UINT8_MAX,
	       "part_words must hold the size of all parts");

static inline size_t sample_size(const struct sample *sample)
{
	return sizeof(*sample) + ((size_t)sample->depth + sample->part_words) * sizeof(uint64_t);
}

/* Where the next part goes. Its maker fills in the payload, then calls sample_add_part. */
static inline struct sample_part *sample_next_part(const struct sample *sample)
{
	return (struct sample_part *)((const char *)sample + sample_size(sample));
}

static inline void sample_add_part(struct sample *sample, struct sample_part *part,
				   enum sample_part_kind kind, size_t size)
{
	*part = (struct sample_part){.kind = kind, .words = (uint32_t)(size / sizeof(uint64_t))};
	sample->part_words += (uint8_t)(1 + part->words);
}

static inline size_t sample_part_size(const struct sample_part *part)
{
	return part ? part->words * sizeof(uint64_t) : 0;
}

/* Returns NULL if the sample has no part of that kind. */
static inline struct sample_part *sample_find_part(const struct sample *sample,
						   enum sample_part_kind kind)
{
	for (size_t at = 0; at < sample->part_words;) {
		struct sample_part *part = (void *)&sample->frames[sample->depth + at];

		if (part->kind == kind)
			return part;
		at += 1 + part->words;
	}
	return NULL;
}

/* Replaces the parts of `to`, whose `depth` is final, with those of `from`. */
static inline void sample_copy_parts(struct sample *to, const struct sample *from)
{
	to->part_words = from->part_words;
	__builtin_memcpy(&to->frames[to->depth], &from->frames[from->depth],
			 from->part_words * sizeof(uint64_t));
}
