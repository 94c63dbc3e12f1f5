/*
 * Follows each CPU through QEMU's translated blocks and feeds its PMU.
 *
 * A block is charged when the CPU is next seen, because only then is it known how far it got.
 * The charge comes out of an allowance that ends where the next counter overflows, so the PMU
 * itself hears of events only when that runs out, the ring changes or software asks.
 */
#pragma once

#include "tools/vpmu/plugin/classify.h"
#include "tools/vpmu/plugin/tcg.h"
#include "tools/vpmu/plugin/timing.h"
#include "tools/vpmu/plugin/tracing.h"

#define CPUS_MAX 255

#define ENDING(class)   (1U << (class))
#define ENDS_WITH_REPLY (ENDING(CLASS_CPUID) | ENDING(CLASS_RDMSR))
/* The last instruction has not retired if the CPU is next seen at it. */
#define ENDS_OPEN ENDING(CLASS_REPEATED)

struct cpu {
	struct x86_state *state;
	struct block *block; /* begun and not yet charged */
	uint64_t start;      /* its address */
	unsigned watched;    /* the endings that need more than a charge */
	enum ring ring;
	int64_t left[ARCHITECTURAL_EVENTS], allowed[ARCHITECTURAL_EVENTS];
	struct timing timing;

	/* The results of an instruction, to replace QEMU's when it has run. */
	uint64_t reply[4];
	unsigned reply_registers;

	uint64_t totals[RING_COUNT][ARCHITECTURAL_EVENTS], pmis, masked_pmis;
	struct tracing tracing;
	struct pmu pmu;
} __attribute__((aligned(64)));

extern struct cpu cpus[CPUS_MAX];

/*
 * The CPU that this thread runs. Callbacks ignore the index that they are given: when CPUs share a
 * thread, QEMU 10 passes that of the CPU which translated the block.
 */
extern _Thread_local struct cpu *this_cpu __attribute__((tls_model("initial-exec")));

/* cpu.c: the ideal core's callback before each block. `data` is its struct block. */
void cpu_enter_block(unsigned cpu_index, void *data);
/* Charges the current block, which has run to its end. True if that was a taken branch. */
bool cpu_finish_block(struct cpu *cpu);
/* Charges the current block up to `rip`. */
void cpu_cut_block(struct cpu *cpu);
/*
 * The cycles that this CPU has run since power-on, up to the start of its current block. They never
 * go back, and stand still in `hlt`. On the ideal core they equal its instructions.
 */
uint64_t cpu_cycles(const struct cpu *cpu);
uint64_t cpu_instructions(const struct cpu *cpu);
/* Drops the current block, and expects the CPU to go on at `rip`. */
void cpu_resume(struct cpu *cpu);
/* The CPU has entered a handler. A software interrupt also counts as an instruction. */
void cpu_interrupted(struct cpu *cpu, uint64_t from, enum ring from_ring, bool by_software);
/*
 * Brings the PMU up to date, `begun` instructions into the current block. After the PMU has
 * changed, cpu_allow() works out the next allowance.
 */
void cpu_report(struct cpu *cpu, int64_t begun);
void cpu_allow(struct cpu *cpu, int64_t begun);
/* Counts the current block's instructions and branch. */
void cpu_charge_whole(struct cpu *cpu);
/* Whether the current block needs only that, and leaves room in the allowance for any other. */
bool cpu_is_usual(const struct cpu *cpu);
/* Whether the block fits the allowance of architectural events, in the ring that it was made for.
 */
bool cpu_may_run(const struct cpu *cpu, const struct block *block);
/* If a PMI is due before or inside the block, this abandons it, and single-steps if need be. */
void cpu_renew_allowance(struct cpu *cpu, const struct block *block, void *host_address);

/* instructions.c: callbacks before single instructions. `index` is their place in the block. */
void instruction_cpuid(unsigned cpu_index, void *index);
void instruction_rdmsr(unsigned cpu_index, void *index);
void instruction_wrmsr(unsigned cpu_index, void *index);
void instruction_after_reply(unsigned cpu_index, void *unused);
void instruction_reply(struct cpu *cpu);
/* Carries out the RDPMC at `rip`, which QEMU knows only as an invalid opcode. */
void instruction_rdpmc(struct cpu *cpu);

/* The hooks for exceptions and interrupts, from traps.c. */
extern const struct tcg_hooks trap_hooks;
