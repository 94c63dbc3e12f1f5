/* Each CPU's own state. */
#pragma once

#include <bsd/sys/tree.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "arch/x86/cpu.h"
#include "arch/x86/topology.h"
#include "boot/boot.h"
#include "drivers/pmc/pmc.h"
#include "kernel/core/alarm.h"
#include "kernel/core/assert.h"
#include "kernel/core/counters.h"

struct cpu {
	struct cpu_entry entry; /* first: GS points here in the kernel */
	struct task *task;      /* running now, or NULL; written by this CPU */
	uint32_t index;
	uint32_t apic_id;
	struct topology topology;
	bool is_second_thread; /* a CPU with a lower number has the same core */

	/* The NMI handler reads these two, so they share a cache line. */
	_Alignas(64) struct counters counters;
	void (*nmi_catcher)(const struct trap_frame *frame); /* written by this CPU */

	struct pmc pmc;
	bool takes_tasks; /* false if its type of core lacks one of the run's events */

	/* Written by this CPU. */
	uint64_t alarms[ALARMS];
	bool sleeps_deeply; /* while it has no tasks at all */
	void (*debug_catcher)(struct trap_frame *frame);

	/* Under the kernel lock. */
	TAILQ_HEAD(task_queue, task) ready;
	RB_HEAD(sleeper_tree, task) asleep; /* those with a deadline, in its order */
	uint32_t task_count;
	uint32_t full_slices; /* time slices used up since a task last slept */
	struct task *dead;    /* has exited, but its stack was still in use */
	struct space *space;  /* whose tables are loaded; an idle CPU keeps its last task's */
	bool tlb_is_stale;    /* those tables changed while it was idle */
	struct context *idle;
	uint64_t switched_at;
	uint64_t busy_ticks; /* spent in tasks in this run, up to switched_at */

	/* Set by other CPUs, and cleared by this one. */
	_Atomic bool woken, must_flush;
	void (*_Atomic job)(void *argument);
	void *job_argument;
};

/* Not in NMI. */
static inline struct cpu *this_cpu(void)
{
	return cpu_from_gs();
}

/* The CPUs that are running, numbered from 0. */
unsigned cpu_count(void);
struct cpu *cpu_at(unsigned index);

#define FOR_EACH_CPU(each) \
	for (struct cpu * (each) = cpu_at(0); (each); (each) = cpu_at((each)->index + 1))

/*
 * The boot calls these in order. The first loads the boot CPU's tables. The second starts its APIC,
 * once ACPI and the TSC are known. The third starts one more CPU, and returns false if that CPU
 * does not answer, or if its TSC cannot be brought into step. Each `cpu` must be zeroed. `stacks`
 * are CPU_STACKS guarded stacks for traps; another CPU needs one more, for its idle loop.
 */
void cpu_start_first(struct cpu *cpu);
void cpu_start_interrupts(char *stacks);
bool cpu_start_other(const struct boot_information *boot, uint32_t id, struct cpu *cpu,
		     char *stacks);

/* Whether cpu_start_interrupts has been called. */
bool cpu_interrupts_started(void);

/* Runs `function` on a CPU and waits for it. Only the boot CPU may call this, outside a task. */
void cpu_call(struct cpu *cpu, void (*function)(void *argument), void *argument);

/* The same, on every CPU at once. */
void cpu_call_all(void (*function)(void *argument), void *argument);

/* Ends a CPU's cpu_sleep. Another CPU learns of it through VECTOR_WAKE. Not in NMI. */
void cpu_wake(struct cpu *cpu);

/* Sleeps until this CPU has been woken since the last call. A task must not call this. */
void cpu_sleep(void);

/* Outside a run, sends this CPU's NMIs or debug exceptions to a handler; NULL ends that. */
void cpu_catch_nmi(void (*handler)(const struct trap_frame *frame));
void cpu_catch_debug(void (*handler)(struct trap_frame *frame));
