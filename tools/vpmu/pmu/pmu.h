/*
 * One CPU's emulated PMU: registers in, events in, interrupts out. It knows nothing of QEMU.
 * Only the thread that runs a CPU may touch its PMU.
 */
#pragma once

#include "tools/vpmu/core/events.h"
#include "tools/vpmu/pmu/model.h"
#include "tools/vpmu/pmu/power.h"
#include "tools/vpmu/pmu/precise.h"

#define FIRST_FIXED     32 /* counters are numbered by their bits in the global control register */
#define COUNTER_SLOTS   39
#define ESCR_COUNT      66
#define FIXED_SLOTS     3 /* the fixed counter of slots */
#define TOP_DOWN_SHARES 4
#define STACK_ENTRIES   32
#define ROOM_UNLIMITED  (INT64_MAX / 2)

enum ring {
	RING_KERNEL,
	RING_USER,
	RING_COUNT,
};

#define ALL_BRANCHES ((1U << BRANCH_KINDS) - 1)

/* In the order of VPMU_FAULT_NAMES. */
enum fault {
	FAULT_DEAD_COUNTERS,
	FAULT_LOST_PMI,
	FAULT_LATE_PMI,
	FAULT_WRONG_WIDTH,
	FAULT_NO_AUTO_MASK,
	FAULT_REVERSED_LBR,
	FAULT_UNEVEN_PMI,
	FAULT_MASKED_OVERFLOW,
	FAULT_COSTLY_NMI,
	FAULT_NO_DEBUGCTL,
	FAULT_IMPRECISE_IP,
	FAULT_WRONG_ADDRESS,
	FAULT_IGNORED_REARM,
	FAULT_NONE,
};

/* What all CPUs have in common. */
struct processor {
	struct model model;
	enum fault fault;
	unsigned cpus;
	bool has_svm;
	uint64_t skid;    /* instructions between an overflow and its PMI */
	bool mispredicts; /* flag every taken forward conditional branch as mispredicted */
	bool modelled;    /* the core has caches, predictors and latencies; otherwise it is ideal */
	bool prefetches;  /* the modelled core's prefetcher is on */
	struct uncore {
		uint64_t control, fixed_control, clock, opcode_match, selects[8], counters[8];
	} uncore;
};

struct counter {
	uint64_t value;
	uint64_t select;
	/* The rest follows from the registers. */
	enum event event;
	bool rings[RING_COUNT];
	bool interrupts;
};

struct branch {
	uint64_t from, to;
	uint64_t next; /* the instruction after the branch */
	uint64_t time; /* in this CPU's cycles */
	enum branch_kind kind;
	enum ring from_ring, to_ring;
	bool is_interrupt, mispredicted;
};

struct lbr {
	struct lbr_entry {
		uint64_t from, to, info;
	} entries[STACK_ENTRIES];
	uint64_t top, depth, filter, control;
	uint64_t last[2], before_interrupt[2]; /* from and to */
	uint64_t time;                         /* of the newest entry */
	/* The rest follows from the registers. */
	unsigned admitted[RING_COUNT]; /* kinds of branch, by the ring that they end in */
	bool keeps_pair, is_call_stack;
};

struct pmu {
	struct processor *processor;
	const struct model *model;
	const struct core *core;
	uint64_t value_mask;
	unsigned model_bit; /* as common/vpmu_events.h has it */

	struct counter counters[COUNTER_SLOTS];
	uint64_t running; /* the counters that count now */
	uint64_t global_control, status, fixed_control, debug_control, misc_enable;
	uint64_t top_down[TOP_DOWN_SHARES]; /* slots since PERF_METRICS was written */
	uint64_t escrs[ESCR_COUNT];
	uint64_t inert[INERT_REGISTERS_MAX];
	struct lbr lbr;
	struct power power;
	struct precise precise;
	bool in_guest; /* between a VMRUN and its #VMEXIT */

	bool pmi_pending;
	uint64_t muted;      /* counters that FAULT_IGNORED_REARM keeps from interrupting */
	bool awaits_restart; /* no write has started the counters since the last PMI */
	uint64_t pmi_delay;  /* instructions until it is due */
	uint64_t overflows;  /* of counters that interrupt */
};

struct msr_access {
	uint32_t msr;
	bool write;
	uint64_t value;
};

enum outcome {
	ACCESS_UNCLAIMED, /* not a register of any PMU */
	ACCESS_DONE,
	ACCESS_FAULT, /* #GP */
};

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

/* A hybrid processor has performance cores at even indexes and efficient cores at odd ones. */
void pmu_reset(struct pmu *pmu, struct processor *processor, unsigned cpu_index);

enum outcome pmu_access(struct pmu *pmu, struct msr_access *access);
bool pmu_rdpmc(const struct pmu *pmu, uint32_t index, uint64_t *value);

void pmu_set_in_guest(struct pmu *pmu, bool in_guest);

/* The leaf that answers for `leaf`, which may be out of range. */
uint32_t pmu_cpuid_leaf(const struct pmu *pmu, uint32_t leaf);
/* Turns the underlying CPU's answer into the model's. */
void pmu_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer);

/* On the ideal core, only the architectural events are read. */
void pmu_count(struct pmu *pmu, enum ring ring, const uint64_t events[EVENT_NONE]);
/* Tells how many of each event may occur in `ring` before they must be reported to the PMU. */
void pmu_room(const struct pmu *pmu, enum ring ring, int64_t room[EVENT_NONE]);

static inline bool pmu_pmi_due(const struct pmu *pmu)
{
	return pmu->pmi_pending && pmu->pmi_delay == 0;
}

/* Takes the PMI that is due and updates `lvt`, the APIC's LVTPC. True if it is to be delivered. */
bool pmu_take_pmi(struct pmu *pmu, uint32_t *lvt);

/* A bit for each event that a counter is counting. */
uint64_t pmu_counted_events(const struct pmu *pmu);

/* Call before pmu_take_pmi: the LVT entry by which IBS interrupts now, or 0 if it does not. */
uint32_t pmu_take_ibs_interrupt(struct pmu *pmu);

/* The kinds of branch from `ring` whose outcome matters now, as a mask. */
unsigned pmu_watched_branches(const struct pmu *pmu, enum ring ring);
void pmu_branch_taken(struct pmu *pmu, const struct branch *branch);

/* Whether the trap flag stops only at taken branches. */
bool pmu_steps_on_branches(const struct pmu *pmu);
void pmu_debug_exception(struct pmu *pmu);
