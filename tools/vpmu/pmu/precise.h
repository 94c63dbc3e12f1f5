/*
 * Precise sampling: Intel's PEBS and AMD's IBS. An overflow arms its counter, and the record is
 * due once the instruction that caused it has retired.
 */
#pragma once

#include "tools/vpmu/core/hierarchy.h"

#define IBS_COUNTER    31 /* IBS counts in this unused place among the counters */
#define IBS_REGISTERS  14
#define EXTENDED_LVTS  4
#define IBS_LVT_OFFSET 0

struct pmu;

struct precise {
	uint64_t counters, armed, due; /* each has a bit for a counter */
	bool is_stopped; /* the CPU was taken back to the branch that it mispredicted */

	uint64_t pebs_enable, ds_area, data_configuration, latency_threshold;
	uint64_t ibs[IBS_REGISTERS];
	uint32_t extended_lvts[EXTENDED_LVTS];
	bool ibs_interrupts; /* the pending interrupt is that of IBS */
	bool counter_interrupts;
};

/* The instruction that a record describes, and the CPU as it left it. */
struct retirement {
	uint64_t instruction, next, flags, tsc;
	const uint64_t *registers;   /* 16, in the order of their encodings */
	const struct access *access; /* NULL if it has none */
	unsigned access_size;
	bool is_locked;
	enum branch_kind branch; /* BRANCH_KINDS unless it was a taken branch */
};

/* Reads or writes memory at a linear address. Returns false if it is not mapped. */
typedef bool linear_memory_fn(uint64_t address, void *bytes, size_t size, bool write);

/* Makes the record of a counter that is due, and may leave an interrupt pending. */
void precise_record(struct pmu *pmu, unsigned counter, const struct retirement *retirement,
		    linear_memory_fn *memory);

/* Whether the event is one that an access to data causes when it misses. */
bool event_is_miss(enum event event);
/* Whether it is counted once its instruction is over. The others are counted before that. */
bool event_follows_instruction(enum event event);
