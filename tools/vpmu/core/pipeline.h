/*
 * The timing of an out-of-order core.
 *
 * Operations are issued in order, `width` in a cycle. Each one runs when its inputs are ready, and
 * they retire in order. Issue waits for a full window, for a mispredicted branch and for code that
 * missed L1I. Issue and retirement are worked out for a few instructions at once, which all count
 * as issued with the first.
 *
 * Time is counted in issue slots, `width` to a cycle.
 */
#pragma once

#include "tools/vpmu/core/hierarchy.h"
#include "tools/vpmu/core/operation.h"
#include "tools/vpmu/core/predictor.h"

#define STORE_BITS     8
#define WINDOW_GRAIN   8   /* slots that share an entry of `retired_at` */
#define WINDOW_ENTRIES 128 /* enough for twice the largest window */

/* After the registers, `ready` has the lines of L1D and then the latest stores. */
#define READY_LINES  OPERAND_MEMORY
#define READY_STORES (READY_LINES + L1_LINES_MAX)

struct pipeline {
	uint64_t issued;  /* when the next instruction is issued */
	uint64_t retired; /* when all instructions so far have retired */
	uint64_t slots;   /* that they have used */
	uint64_t window;
	unsigned width;
	uint64_t cycles[UINT8_MAX + 1]; /* as slots */
	uint64_t ready[READY_STORES + BIT(STORE_BITS)];
	uint16_t places[OPERAND_COUNT]; /* where in `ready` each operand is */
	uint64_t store_addresses[BIT(STORE_BITS)];
	uint64_t retired_at[WINDOW_ENTRIES];

	const struct uarch *uarch;
	uint64_t bad_speculation, front_end;     /* lost slots */
	uint64_t fill_buffers[FILL_BUFFERS_MAX]; /* when each is free */
	uint64_t channel;                        /* when the next line can arrive */
	uint64_t walkers;                        /* when the next page walk can end */
	uint64_t next_fetch;                     /* the line after the last that missed L1I */
	uint64_t events[EVENT_NONE]; /* pipeline_count() updates those that follow time */
	struct hierarchy hierarchy;
	struct predictor predictor;
};

/* A load retires when its line has arrived, and a store as soon as its miss is under way. */
struct completion {
	uint64_t started, arrived;
};

struct pipeline *pipeline_new(struct package *package, unsigned width);
void pipeline_free(struct pipeline *pipeline);

/* Brings `events` up to date. The top-down shares add up once the pipeline has drained. */
void pipeline_count(struct pipeline *pipeline);
/* Lets everything retire, and issues nothing before `time`. */
void pipeline_drain(struct pipeline *pipeline, uint64_t time);
void pipeline_delay_issue(struct pipeline *pipeline, uint64_t slots);
/* The latest branch was mispredicted, and its outcome is known at `resolved`. */
void pipeline_mispredict(struct pipeline *pipeline, uint64_t resolved);
/* When some instructions would retire if they were the next and hit L1. */
uint64_t pipeline_foresee(const struct pipeline *pipeline, const struct operation *operation,
			  const struct operation *end, unsigned slots);

/* From misses.c: the accesses for which there is no shortcut. */
void pipeline_fetch(struct pipeline *pipeline, uint64_t first, uint64_t last);
/* Accesses one line, whose address comes from two operands. All earlier operations must have run.
 */
struct completion pipeline_access(struct pipeline *pipeline, struct access *access,
				  const uint8_t address[2]);

static inline uint64_t pipeline_cycles(const struct pipeline *pipeline)
{
	return pipeline->retired / pipeline->width;
}

/* Keeps the latest instruction from retiring before `time`. */
static inline void pipeline_wait(struct pipeline *pipeline, uint64_t time)
{
	pipeline->retired = max_u64(pipeline->retired, time);
}

/* Holds up both issue and retirement. */
static inline void pipeline_stall(struct pipeline *pipeline, uint64_t slots)
{
	pipeline->issued += slots;
	pipeline->retired += slots;
}

static inline uint64_t result_time(const struct pipeline *pipeline,
				   const struct operation *operation, const uint64_t *ready,
				   size_t wide_input)
{
	return max_u64(max_u64(ready[operation->inputs[0]], ready[operation->inputs[1]]),
		       ready[wide_input]) +
	       pipeline->cycles[operation->latency];
}

/* Issue waits for the instruction that is a whole window before the end of the latest `slots`. */
static inline void fill_window(struct pipeline *pipeline, uint64_t slots)
{
	uint64_t end = pipeline->slots, *retired_at = pipeline->retired_at;

	for (uint64_t slot = end - slots; slot < end; slot += WINDOW_GRAIN)
		retired_at[slot / WINDOW_GRAIN % WINDOW_ENTRIES] = pipeline->retired;
	pipeline->issued =
		max_u64(pipeline->issued,
			retired_at[(end - pipeline->window) / WINDOW_GRAIN % WINDOW_ENTRIES]);
}

/* Issues, runs and retires some instructions, which have these operations and take `slots`. */
static inline void pipeline_run(struct pipeline *pipeline, const struct operation *operation,
				const struct operation *end, uint64_t slots)
{
	uint64_t *ready = pipeline->ready, retired = pipeline->retired + slots;

	ready[OPERAND_NONE] = pipeline->issued;
	for (; operation < end; operation++) {
		uint64_t time = result_time(pipeline, operation, ready,
					    pipeline->places[operation->wide_input]);

		ready[operation->result] = time;
		ready[pipeline->places[operation->wide_result]] = time;
		retired = max_u64(retired, time);
	}
	pipeline->retired = retired;
	pipeline->issued += slots;
	pipeline->slots += slots;
	/* What retires sooner than this is gone before issue could fill the window behind it. */
	if (unlikely(retired - pipeline->issued > pipeline->window))
		fill_window(pipeline, slots);
}

/* Fetches the code from `first` to `last`, its last byte, as far as shortcuts lead. */
static inline bool pipeline_fetch_quickly(struct pipeline *pipeline, uint64_t first, uint64_t last)
{
	for (first = align_down(first, LINE_SIZE);
	     likely(shortcut_use(&pipeline->hierarchy.code, first, first));) {
		first += LINE_SIZE;
		if (first > last)
			return true;
	}
	return false;
}

static inline size_t store_index(uint64_t address)
{
	return (uint32_t)address * (uint32_t)(GOLDEN_RATIO >> 32) >> (32 - STORE_BITS);
}

/* A load waits for the last store to its address, or else for its line, at `place` in L1D. */
static inline void pipeline_link_load(struct pipeline *pipeline, size_t index, uint64_t address,
				      size_t place)
{
	size_t store = store_index(address);

	pipeline->places[LOAD_OPERAND(index)] =
		(uint16_t)(pipeline->store_addresses[store] == address ? READY_STORES + store
								       : READY_LINES + place);
}

static inline void pipeline_link_store(struct pipeline *pipeline, size_t index, uint64_t address)
{
	size_t store = store_index(address);

	pipeline->store_addresses[store] = address;
	pipeline->places[STORE_OPERAND(index)] = (uint16_t)(READY_STORES + store);
}
