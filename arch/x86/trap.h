/* What the entry code saves, and the only calls that go up from arch/x86 into the kernel. */
#pragma once

#include "common/base.h"

#define SELECTOR_KERNEL_CODE 0x08
#define SELECTOR_KERNEL_DATA 0x10
#define SELECTOR_USER_DATA   0x2b /* the user selectors are Linux's */
#define SELECTOR_USER_CODE   0x33
#define SELECTOR_TSS         0x40

enum vector {
	VECTOR_DIVIDE = 0,
	VECTOR_DEBUG = 1,
	VECTOR_NMI = 2,
	VECTOR_BREAKPOINT = 3,
	VECTOR_INVALID_OPCODE = 6,
	VECTOR_NO_FPU = 7,
	VECTOR_DOUBLE_FAULT = 8,
	VECTOR_STACK_FAULT = 12,
	VECTOR_PROTECTION = 13,
	VECTOR_PAGE_FAULT = 14,
	VECTOR_X87 = 16,
	VECTOR_ALIGNMENT = 17,
	VECTOR_MACHINE_CHECK = 18,
	VECTOR_SIMD = 19,
	VECTOR_EXCEPTIONS = 32, /* the masked 8259s' spurious interrupts arrive from here on */
	VECTOR_WAKE = 48,       /* look at the run queue and the thread's pending work */
	VECTOR_FLUSH,           /* drop TLB entries */
	VECTOR_WORKER,          /* a ring has passed its watermark */
	VECTOR_ALARM,           /* the local APIC's timer */
	VECTOR_UART,
	VECTOR_BRANCHES,   /* the LBR is nearly full */
	VECTOR_PANIC = 62, /* raised by panic, with the message in RDI */
	VECTOR_SPURIOUS = 63,
	VECTOR_DIVERTED,    /* not an interrupt: an NMI that asked to go on as an ordinary trap */
	VECTOR_SYSTEM_CALL, /* nor this; `error` holds the call's number */
};

/* The error code of a page fault. */
#define FAULT_PRESENT 0x01U
#define FAULT_WRITE   0x02U
#define FAULT_FETCH   0x10U

struct trap_frame {
	uint64_t r15, r14, r13, r12, rbp, rbx;
	uint64_t r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax;
	uint64_t vector, error;
	uint64_t rip, cs, rflags, rsp, ss;
};

_Static_assert(sizeof(struct trap_frame) == 176, "entry.asm builds this frame");

static inline bool trap_from_user(const struct trap_frame *frame)
{
	return frame->cs & 3;
}

/* After these traps the kernel cannot go on. They run on a stack of their own. */
static inline bool trap_is_fatal(uint64_t vector)
{
	return vector == VECTOR_DOUBLE_FAULT || vector == VECTOR_MACHINE_CHECK ||
	       vector == VECTOR_PANIC;
}

struct cpu;

/* The first C code of the boot CPU, with the boot loader's magic number and information. */
_Noreturn void kernel_start(uint32_t magic, uint32_t information);

/* The first C code of every other CPU. */
_Noreturn void kernel_start_cpu(struct cpu *cpu);

/* Called with interrupts off, and returns so. */
void kernel_trap(struct trap_frame *frame);

/*
 * Called with interrupts off, and returns so. Returns true if only RAX has changed, so that SYSRET
 * may be used.
 */
bool kernel_system_call(struct trap_frame *frame);

/*
 * Called on the NMI stack, where GS cannot be trusted. Returns true to have the interrupted program
 * enter kernel_trap with VECTOR_DIVERTED before its next instruction.
 */
bool kernel_nmi(struct trap_frame *frame, struct cpu *cpu);
