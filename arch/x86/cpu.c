#include "arch/x86/cpu.h"
#include "arch/x86/entry.h"
#include "arch/x86/instructions.h"
#include "arch/x86/msr.h"

#define SEGMENT_KERNEL_CODE UINT64_C(0x00af9b000000ffff)
#define SEGMENT_KERNEL_DATA UINT64_C(0x00cf93000000ffff)
#define SEGMENT_USER_DATA   UINT64_C(0x00cff3000000ffff)
#define SEGMENT_USER_CODE   UINT64_C(0x00affb000000ffff)
#define SEGMENT_TSS         UINT64_C(0x0000890000000000)
#define GATE_INTERRUPT      0x8e
#define GATE_USER           0x60
#define CPUID_7_EBX_SMEP    BIT(7)

_Static_assert(offsetof(struct cpu_entry, stack_top) == 8, "entry.asm");
_Static_assert(offsetof(struct cpu_entry, user_rsp) == 16, "entry.asm");
_Static_assert(KERNEL_STACK_SIZE == 32768, "entry.asm");
_Static_assert(VECTOR_DIVERTED == 64 && VECTOR_SYSTEM_CALL == 65, "entry.asm");

struct gate {
	uint16_t offset_low, selector;
	uint8_t ist, type;
	uint16_t offset_middle;
	uint64_t offset_high;
};

struct table_pointer {
	uint16_t limit;
	const void *base;
} __attribute__((packed));

static struct gate idt[256];

static void set_gate(unsigned vector, const char *handler, uint8_t ist)
{
	uint64_t offset = (uint64_t)handler;

	idt[vector] = (struct gate){
		.offset_low = (uint16_t)offset,
		.selector = SELECTOR_KERNEL_CODE,
		.ist = ist,
		.type = vector == VECTOR_BREAKPOINT ? GATE_INTERRUPT | GATE_USER : GATE_INTERRUPT,
		.offset_middle = (uint16_t)(offset >> 16),
		.offset_high = offset >> 32,
	};
}

static void fill_idt(uint8_t ist)
{
	for (unsigned vector = 0; vector < COUNT_OF(idt); vector++) {
		const char *stub = trap_stubs + min_u64(vector, VECTOR_SPURIOUS) * TRAP_STUB_SIZE;

		if (vector == VECTOR_NMI)
			set_gate(vector, nmi_entry, CPU_STACK_NMI + 1);
		else if (trap_is_fatal(vector))
			set_gate(vector, stub, CPU_STACK_FATAL + 1);
		else
			set_gate(vector, stub, ist);
	}
}

void cpu_isolate_traps(void)
{
	fill_idt(CPU_STACK_TRAP + 1);
}

static void fill_gdt(struct cpu_entry *entry)
{
	uint64_t tss = (uint64_t)&entry->tss;

	entry->gdt[SELECTOR_KERNEL_CODE / 8] = SEGMENT_KERNEL_CODE;
	entry->gdt[SELECTOR_KERNEL_DATA / 8] = SEGMENT_KERNEL_DATA;
	entry->gdt[SELECTOR_USER_DATA / 8] = SEGMENT_USER_DATA;
	entry->gdt[SELECTOR_USER_CODE / 8] = SEGMENT_USER_CODE;
	entry->gdt[SELECTOR_TSS / 8] = SEGMENT_TSS | (sizeof(entry->tss) - 1) |
				       (tss & 0xffffff) << 16 | (tss >> 24 & 0xff) << 56;
	entry->gdt[SELECTOR_TSS / 8 + 1] = tss >> 32;
}

/*
 * The word above each stack's top names the CPU, for handlers that cannot trust GS. In the next
 * one, nmi_entry notes a nested NMI.
 */
void cpu_set_trap_stacks(struct cpu_entry *entry, char *stacks, size_t stride)
{
	for (unsigned i = 0; i < CPU_STACKS; i++) {
		struct cpu **top = (struct cpu **)(stacks + i * stride + KERNEL_STACK_SIZE) - 2;

		top[0] = entry->self;
		top[1] = NULL;
		entry->tss.ist[i] = (uint64_t)top;
	}
}

static void enable_system_calls(void)
{
	wrmsr(MSR_STAR,
	      (uint64_t)(SELECTOR_USER_CODE - 16) << 48 | (uint64_t)SELECTOR_KERNEL_CODE << 32);
	wrmsr(MSR_LSTAR, (uint64_t)system_call_entry);
	wrmsr(MSR_SFMASK, RFLAGS_TF | RFLAGS_IF | RFLAGS_DF | RFLAGS_NT | RFLAGS_AC);
}

void cpu_load_tables(struct cpu_entry *entry, char *stacks)
{
	struct table_pointer gdt_pointer = {sizeof(entry->gdt) - 1, entry->gdt};
	struct table_pointer idt_pointer = {sizeof(idt) - 1, idt};

	entry->self = (struct cpu *)entry;
	fill_gdt(entry);
	cpu_set_trap_stacks(entry, stacks, KERNEL_STACK_SIZE);
	entry->tss.io_map = sizeof(entry->tss);
	if (!idt[0].type)
		fill_idt(0);
	__asm__ volatile("lgdt %0; lidt %1; ltr %w2"
			 :
			 : "m"(gdt_pointer), "m"(idt_pointer), "r"(SELECTOR_TSS)
			 : "memory");
	wrmsr(MSR_GS_BASE, (uint64_t)entry);
	wrmsr(MSR_KERNEL_GS_BASE, 0);
	wrmsr(MSR_FS_BASE, 0);
	enable_system_calls();
	write_cr4(read_cr4() | CR4_MCE);
	if (cpuid_or_zero(7, 0).ebx & CPUID_7_EBX_SMEP)
		write_cr4(read_cr4() | CR4_SMEP);
}

__attribute__((noinline)) void cpu_wait(void)
{
	__asm__ volatile("sti\n.globl cpu_wait_halt\ncpu_wait_halt: hlt" : : : "memory");
}

void cpu_halt(void)
{
	for (;;)
		__asm__ volatile("cli; hlt");
}
