/*
 * Follows single instructions for precise records. All of it is idle
 * unless a counter needs it. A counter that is armed allows only one more instruction, so the CPU
 * steps through the one that the record describes.
 */
#pragma once

#include "tools/vpmu/plugin/block.h"
#include "tools/vpmu/pmu/pmu.h"

struct cpu;

struct tracing {
	bool is_on;

	/* The last instruction to retire. */
	uint64_t last, after_last;
	uint16_t ending;
	uint8_t memory; /* an enum memory_use */

	/* The access during which a counter overflowed. Its instruction hits when it runs again. */
	bool has_culprit;
	struct access culprit;
	unsigned access_size; /* of the latest access in a block of one instruction */
};

/* Call whenever the PMU has changed. */
void tracing_allow(struct cpu *cpu);

/* While tracing is on: the first `instructions` of the current block have retired. */
void tracing_retire(struct cpu *cpu, size_t instructions);
/* While tracing is on: the latest access has missed, and the pipeline has timed it. */
void tracing_miss(struct cpu *cpu);
/* A counter overflows during the latest access. */
void tracing_blame(struct cpu *cpu);
/* Whether the block's loads or stores would make a counter overflow. */
bool tracing_is_near(const struct cpu *cpu, const struct block *block);

/* In a hook: makes the records that are due. */
void tracing_record(struct cpu *cpu);
