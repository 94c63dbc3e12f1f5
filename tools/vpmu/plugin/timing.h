/*
 * Runs each CPU's blocks through the core model. A block's instructions run when the block is over,
 * or earlier as far as an access that misses L1.
 *
 * Cycles depend a little on where QEMU cuts the code into blocks. They repeat all the same, because
 * tcg_extend_budget() keeps QEMU from cutting a block at a place that depends on the host.
 */
#pragma once

#include "tools/vpmu/core/pipeline.h"
#include "tools/vpmu/plugin/block.h"
#include "tools/vpmu/plugin/qemu.h"
#include "tools/vpmu/plugin/rep.h"

struct cpu;
struct processor;

struct timing {
	struct pipeline *pipeline; /* NULL on the ideal core */
	unsigned unusual; /* the endings that keep the current block off the quickest path */
	size_t steps_run; /* of the current block */
	const struct block *previous; /* the block before it */
	uint64_t attention;           /* a block that may reach this time is entered with care */
	uint64_t deadline;            /* when a counter of cycles or slots overflows */
	uint64_t limited;             /* a bit for each other event whose counter can overflow */
	bool counts_frequent;         /* a counter asks for one of FREQUENT_EVENTS */
	bool is_stepping;             /* through the instructions up to the next branch */
	uint64_t fetched_line;        /* the latest one, while it does */
	uint64_t limits[EVENT_NONE], reported[EVENT_NONE];

	uint64_t stopped_at; /* the address of an instruction that was stopped for a PMI, or 0 */
	uint64_t spared;     /* the CPU's count of instructions when that one began again */
	uint64_t predicted; /* the end of a branch that was predicted before it was charged, or 0 */
	bool mispredicted;  /* that branch */

	/* The latest access to data. Hits are kept only in blocks of one instruction. */
	struct access access;
	bool is_updating; /* an instruction has loaded, and will store to the same place */
	struct rep_round rep;
};

/* Gives each CPU a pipeline. The other functions are for CPUs that have one. */
void timing_attach(const struct processor *processor);

/* The callback before each block. `data` is its struct block. */
void timing_enter_block(unsigned cpu_index, void *data);
/* Charges the current block, which has run to its end. True if it mispredicted its branch. */
bool timing_finish_block(struct cpu *cpu);
/* Charges only the first `instructions` of the current block. */
void timing_cut_block(struct cpu *cpu, size_t instructions);
/* Runs the operations of the current block's first `instructions`. */
void timing_catch_up(struct cpu *cpu, size_t instructions);

/* Predicts the current block's branch, which has run. True if it was mispredicted. */
bool timing_predict(struct cpu *cpu);
/* Whether that was done ahead of the block's charge. */
bool timing_has_predicted(const struct cpu *cpu);

/* From accesses.c. */
void accesses_attach(void);
/* Has QEMU report the accesses of a block's `index`th instruction. */
void accesses_instrument(struct qemu_plugin_insn *insn, const struct block *block, size_t index);
