/*
 * What the PMU needs of QEMU's emulator beyond the plugin interface. Only tcg.c calls into it.
 *
 * A QEMU that is built with loadable modules, as distributions build it, exports its functions.
 * Of its structures, only the start of an x86 CPU's state is declared here. Everything else is
 * searched for at start-up by values that it is known to hold.
 */
#pragma once

#include "tools/vpmu/pmu/pmu.h"

enum {
	X86_RAX,
	X86_RCX,
	X86_RDX,
	X86_RBX,
	X86_RSP,
	X86_RBP,
	X86_RSI,
	X86_RDI,
};

enum {
	VECTOR_DEBUG = 1,
	VECTOR_INVALID_OPCODE = 6,
	VECTOR_GENERAL_PROTECTION = 13,
	VECTOR_VMEXIT = 0x100, /* QEMU's own, for SVM's #VMEXIT */
	/*
	 * No real CPU has this vector. Raising it leaves a block for QEMU's main loop. In an SVM
	 * guest, QEMU takes it for a write to CR11, which no hypervisor intercepts.
	 */
	VECTOR_PLUGIN = 0x7a5b,
};

#define APIC_BASE  0xfee00000
#define APIC_LVTPC (APIC_BASE + 0x340)

#define DR6_BREAKPOINTS UINT64_C(0xf)
#define DR6_SINGLE_STEP BIT(14)

/* QEMU's CPUX86State, after the general registers. `rip` is current between blocks, and not inside
 * one. */
struct x86_state {
	uint64_t rip, rflags;
	uint64_t lazy_flags[3];
	uint32_t lazy_operation;
	int32_t direction; /* of string instructions: 1 or -1 */
	uint32_t hidden_flags, more_hidden_flags;
	struct {
		uint32_t selector;
		uint64_t base;
		uint32_t limit, flags;
	} es, cs;
};

/* The general registers, of which QEMU keeps 16, or 32 since it knows APX. */
uint64_t *x86_registers(struct x86_state *state);

static inline enum ring x86_ring(const struct x86_state *state)
{
	return state->hidden_flags & 3 ? RING_USER : RING_KERNEL;
}

static inline bool x86_in_64_bit_code(const struct x86_state *state)
{
	return state->hidden_flags & BIT(15);
}

static inline bool x86_in_guest(const struct x86_state *state)
{
	return state->hidden_flags & BIT(21);
}

/* Called on the CPU's own thread. */
struct tcg_hooks {
	/* This thread is about to run this CPU, which the other hooks then concern. */
	void (*enter)(struct x86_state *state);
	void (*leave)(void);
	/* A block ends early: the instruction at `rip` faults, or is about to run again alone. */
	void (*block_cut)(void);
	/* These two replace the delivery of an exception and the check for an interrupt. */
	void (*exception)(int vector);
	bool (*interrupt)(int requests);
};

/* If this QEMU lacks a function, says which on standard error. Then call nothing else here. */
bool tcg_is_supported(void);

/* Call during the first translation. Ends QEMU with a message if it is not as expected. */
void tcg_attach(const struct tcg_hooks *hooks);

struct x86_state *tcg_cpu_state(unsigned cpu_index);
void tcg_on_reset(void (*function)(void *unused));

/* QEMU's own versions of the hooks. A fault in delivery does not return, but calls the hook. */
void tcg_deliver_exception(struct x86_state *state);
bool tcg_check_interrupt(struct x86_state *state, int requests);

/*
 * Abandons the instruction whose callback returns to `host_address`, which is NULL in a hook.
 * The first exception of all must be VECTOR_PLUGIN.
 */
_Noreturn void tcg_raise(struct x86_state *state, int vector, void *host_address);

/* While on, new blocks hold one instruction. It goes off when QEMU switches to another CPU. */
void tcg_single_instructions(bool on);

uint64_t *tcg_dr6(struct x86_state *state);
struct cpuid tcg_cpuid(struct x86_state *state, uint32_t leaf, uint32_t subleaf);

/* A CPU's view of physical memory and devices. For use in hooks. */
uint32_t tcg_read32(struct x86_state *state, uint64_t address);
void tcg_write32(struct x86_state *state, uint64_t address, uint32_t value);

/* These two are for hooks as well. The first returns false if the address is not mapped. */
bool tcg_access_linear(struct x86_state *state, uint64_t address, void *bytes, size_t size,
		       bool write);
uint64_t tcg_tsc(struct x86_state *state);

/*
 * Where the host keeps some bytes of one page, or NULL if they belong to a device. `info` is QEMU's
 * description of an access with the same rights. For use before a block, which it ends on a fault.
 */
void *tcg_host_address(struct x86_state *state, uint64_t address, size_t size, uint32_t info,
		       bool write);
