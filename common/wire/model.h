/* Predicts each sample from those before it. Encoder and decoder keep equal copies. */
#pragma once

#include "common/sample.h"
#include "common/wire/tree.h"

#define MODEL_HISTORIES   1024
#define MODEL_GUESS_BITS  13
#define MODEL_ACCESS_BITS 10
#define MODEL_MAX_STREAKS (2 * (size_t)SAMPLE_MAX_BRANCHES)

/* No sample adds more nodes, or more bytes of code, than these. */
#define MODEL_SAMPLE_NODES (3 * PMCLOG_MAX_FRAMES + 4 * MODEL_MAX_STREAKS + 16)
#define MODEL_SAMPLE_BYTES (13 * (PMCLOG_MAX_FRAMES + 4 * SAMPLE_MAX_BRANCHES + 12))

/* What is remembered of the last sample of one event on one CPU. */
struct event_history {
	uint64_t tsc;
	uint64_t interval, usual_intervals[DITHER_CHOICES];
	uint64_t thread;
	uint32_t shape;
	uint32_t dither; /* of the next sample */
};

/* The branch that last preceded a given three others, and the details of the oldest of those. */
struct guess {
	uint64_t from, to;
	uint32_t details;
	uint16_t block; /* the tree node that also keeps the details */
};

struct branch_model {
	struct table streak[3]; /* first; after a wrong branch; after wrong details */
	struct tree_choice from, to;
	struct table spare, details[2], oldest, flags, cycles;
	struct guess guesses[1 << MODEL_GUESS_BITS][2];
};

struct access_model {
	struct table details, address, latency[16]; /* the last by source */
	uint32_t last_latency[16];
	struct access last[1 << MODEL_ACCESS_BITS]; /* by a hash of the instruction's address */
};

struct model {
	struct coder coder;
	struct event_history *last; /* the history of `counter` */
	struct {
		uint64_t counter; /* the last sample's id and flags */
		uint64_t misses;  /* intervals that were not listed, less those that were */
		struct table changes, fresh, shape, interval, new_interval, stack[2];
		struct tree_choice counters, threads, call, leaf;
		struct event_history histories[MODEL_HISTORIES];
		struct branch_model branches;
		struct access_model accesses;
	} state;
	struct tree tree;
};

/* Forgets all samples. Memory for a model starts zeroed, and is reset before use. */
void model_reset(struct model *model);

static inline bool model_full(const struct model *model)
{
	return model->tree.node_count > TREE_NODES - 1 - MODEL_SAMPLE_NODES;
}

/*
 * Before each call of these two, the model must not be full and its coder must be started. The
 * decoder fills in neither `period` nor `dither`.
 */
void model_encode(struct model *model, const struct sample *sample);

/* `sample` has SAMPLE_MAX_SIZE bytes. Returns false if the code is not that of any sample. */
bool model_decode(struct model *model, struct sample *sample);

/*
 * For model.c: codes the branches that led to the instruction at `ip`. Only the decoder writes to
 * them, and it returns false if the code is invalid.
 */
bool code_branches(struct model *model, uint64_t ip, struct branch *first, size_t count);

/* For model.c: codes the access of the instruction at `ip`. Only the decoder writes to it. */
void code_access(struct model *model, uint64_t ip, struct access *access);
