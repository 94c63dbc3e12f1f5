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

#define CPU_STACK_SIZE (16 * KIB)

/* Stacks that a trap switches to wherever it strikes, by IST number. */
enum cpu_stack {
	CPU_STACK_NMI,
	CPU_STACK_FATAL, /* double faults and machine checks */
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

/* Once on each CPU. `entry` starts `cpu`; `stacks` is CPU_STACKS * CPU_STACK_SIZE bytes. */
void cpu_load_tables(struct cpu_entry *entry, char *stacks);

static inline struct cpu *cpu_from_gs(void)
{
	struct cpu *cpu;

	__asm__ volatile("mov %%gs:0, %0" : "=r"(cpu));
	return cpu;
}
