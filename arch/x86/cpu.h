/* Descriptor tables, and the part of a CPU's state that the entry code uses. */
#pragma once

#include "arch/x86/trap.h"

struct tss {
	uint32_t reserved0;
	uint64_t rsp[3];
	uint64_t reserved1;
	uint64_t ist[7];
	uint64_t reserved2;
	uint16_t reserved3, io_map;
} __attribute__((packed));

/* Every kernel stack has this size and alignment, so an address in one gives its bounds. */
#define KERNEL_STACK_SIZE  (32 * KIB)
#define GUARDED_STACK_SIZE (2 * KERNEL_STACK_SIZE) /* with the guard pages below it */

/* Stacks that a trap switches to wherever it strikes, by IST number. */
enum cpu_stack {
	CPU_STACK_NMI,
	CPU_STACK_FATAL, /* see trap_is_fatal */
	CPU_STACK_TRAP,  /* everything else, but only while the program runs in ring 0 */
	CPU_STACKS
};

/* entry.asm knows the offsets of the first three. */
struct cpu_entry {
	struct cpu *self;
	uint64_t stack_top; /* of the running task's kernel stack */
	uint64_t user_rsp;  /* scratch for the system-call entry */
	uint64_t gdt[SELECTOR_TSS / 8 + 2];
	struct tss tss;
};

/* Once on each CPU. `entry` starts `cpu`; `stacks` is CPU_STACKS kernel stacks. */
void cpu_load_tables(struct cpu_entry *entry, char *stacks);

/* Replaces those stacks with others that lie `stride` bytes apart. */
void cpu_set_trap_stacks(struct cpu_entry *entry, char *stacks, size_t stride);

/* Makes every trap switch to CPU_STACK_TRAP, on all CPUs. Traps must not nest after this. */
void cpu_isolate_traps(void);

/* Where traps and system calls from ring 3 land. */
static inline void cpu_set_kernel_stack(struct cpu_entry *entry, uint64_t top)
{
	entry->stack_top = entry->tss.rsp[0] = top;
}

/* With interrupts off: waits for an interrupt, and returns with them on. */
void cpu_wait(void);

/* Some CPUs take an NMI between cpu_wait's STI and HLT; a wake-up could then be slept through. */
static inline void cpu_skip_wait(struct trap_frame *frame)
{
	extern const char cpu_wait_halt[];

	frame->rip += frame->rip == (uint64_t)cpu_wait_halt;
}

_Noreturn void cpu_halt(void);

static inline struct cpu *cpu_from_gs(void)
{
	struct cpu *cpu;

	__asm__ volatile("mov %%gs:0, %0" : "=r"(cpu));
	return cpu;
}
