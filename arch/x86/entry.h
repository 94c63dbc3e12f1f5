/* The code of entry.asm, as C sees it. */
#pragma once

#include "arch/x86/trap.h"

#define TRAP_STUB_SIZE 16

extern const char start_exceptions[], end_exceptions[];
extern const char trap_stubs[], nmi_entry[], end_nmi_entry[], system_call_entry[], context_begin[];

enum entry_kind {
	ENTRY_TRAP,
	ENTRY_SYSTEM_CALL, /* what the frame lacks of RIP is in RCX, and of RSP in
			      cpu_entry.user_rsp */
	ENTRY_USER_STACK,  /* a system call with no frame: RSP is the program's, and RCX its RIP */
};

/* From `address` on, the frame starts `missing` bytes below RSP; those registers are still live. */
struct entry_row {
	uint64_t address;
	uint32_t kind;
	uint32_t missing;
};

/* In order of address. */
extern const struct entry_row entry_rows_start[], entry_rows_end[];

/* What context_switch leaves on a stack. */
struct context {
	uint64_t r15, r14, r13, r12, rbp, rbx, rip;
};

/* Saves this context and resumes another. Interrupts are off. */
void context_switch(struct context **save, struct context *resume);

/* A context that calls `begin`, and then enters the program with the registers in `frame`. */
static inline struct context *context_create(struct trap_frame *frame, void (*begin)(void))
{
	struct context *context = (struct context *)frame - 1;

	*context = (struct context){.rbx = (uint64_t)begin, .rip = (uint64_t)context_begin};
	return context;
}
