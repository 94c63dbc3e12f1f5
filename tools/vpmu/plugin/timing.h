/*
 * Runs each CPU's blocks through the core model, and stops the CPU at the instruction that makes a
 * counter overflow.
 *
 * A block's operations run when the block is over, or earlier as far as an access that misses L1.
 * The PMI for a miss, a mispredict, or for a cycle in which an instruction was waiting to retire,
 * comes before that instruction, so that samples point at it. The instruction then runs again, and
 * is not stopped twice.
 */
#pragma once

#include "tools/vpmu/core/pipeline.h"
#include "tools/vpmu/plugin/block.h"
#include "tools/vpmu/plugin/qemu.h"

struct cpu;
struct processor;

struct timing {
	struct pipeline *pipeline; /* NULL on the ideal core */
	size_t operations_run;     /* of the current block */
	uint64_t attention;        /* a block that may reach this time is entered with care */
	uint64_t deadline;         /* when a counter of cycles or slots overflows */
	uint64_t limited;          /* a bit for each other event whose counter can overflow */
	bool counts_frequent;      /* a counter asks for one of FREQUENT_EVENTS */
	uint64_t fetched_line;     /* the latest one, while it does */
	uint64_t limits[EVENT_NONE], reported[EVENT_NONE];

	uint64_t stopped_at; /* the address of an instruction that was stopped for a PMI, or 0 */
	uint64_t spared;     /* the CPU's count of instructions when that one began again */
	uint64_t predicted; /* the end of a branch that was predicted before it was charged, or 0 */
	bool mispredicted;  /* that branch */

	/* The latest access to data. Hits are kept only in blocks of one instruction. */
	struct access access;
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

/* Fills in the events that are not architectural, since the last call. */
void timing_report(struct timing *timing, uint64_t events[EVENT_NONE]);
void timing_allow(struct timing *timing, const int64_t room[EVENT_NONE]);
/* The endings of blocks that timing_finish_block() must see. */
unsigned timing_watched_endings(const struct timing *timing);
/* Whether a counter has overflowed, or will have by `time`. */
bool timing_overflows(struct timing *timing, uint64_t time);

/* From accesses.c: has QEMU report the accesses of a block's `index`th instruction. */
void accesses_instrument(struct qemu_plugin_insn *insn, const struct block *block, size_t index);
