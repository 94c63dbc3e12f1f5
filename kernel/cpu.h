/* Each CPU's own state. */
#pragma once

#include <sys/queue.h>

#include "arch/x86/cpu.h"
#include "drivers/pmc/pmc.h"

struct cpu {
	struct cpu_entry entry; /* first: GS points here in the kernel */
	struct task *task;      /* running now, or NULL; written by this CPU */
	uint32_t index;
	uint32_t apic_id;
	struct pmc pmc;
};

/* Not in NMI. */
static inline struct cpu *this_cpu(void)
{
	return cpu_from_gs();
}

/* The CPUs that are running, numbered from 0. */
unsigned cpu_count(void);
struct cpu *cpu_at(unsigned index);

/* Runs `function` on a CPU and waits for it. On the boot CPU, outside a run. */
void cpu_call(struct cpu *cpu, void (*function)(void *argument), void *argument);

/* Outside a run, sends this CPU's NMIs or debug exceptions to a handler; NULL ends that. */
void cpu_catch_nmi(void (*handler)(const struct trap_frame *frame));
void cpu_catch_debug(void (*handler)(struct trap_frame *frame));
