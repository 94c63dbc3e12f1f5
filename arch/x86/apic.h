/* This CPU's local APIC, in xAPIC or x2APIC mode, and the I/O APICs. */
#pragma once

#include "arch/x86/msr.h"

enum apic_register {
	APIC_ID = 0x020,
	APIC_TPR = 0x080,
	APIC_EOI = 0x0b0,
	APIC_SPURIOUS = 0x0f0,
	APIC_ICR_LOW = 0x300,
	APIC_ICR_HIGH = 0x310,
	APIC_LVT_TIMER = 0x320,
	APIC_LVTPC = 0x340,
	APIC_LINT0 = 0x350,
	APIC_LINT1 = 0x360,
	APIC_TIMER_INITIAL = 0x380,
	APIC_TIMER_CURRENT = 0x390,
	APIC_TIMER_DIVIDE = 0x3e0,
};

/* Bits of an LVT entry, an IPI or an I/O APIC entry. Without them, the low byte is a vector. */
#define APIC_NMI     0x00400U
#define APIC_INIT    0x00500U
#define APIC_STARTUP 0x00600U
#define APIC_MASKED  0x10000U

#define APIC_EVERY_CPU UINT32_MAX /* as the destination of ioapic_route */

#define X2APIC_MSRS 0x800

/* NULL in x2APIC mode. Written once, at boot. */
extern volatile uint32_t *apic_registers;

/* These two, apic_id and apic_send are safe in NMI. */
static inline uint32_t apic_read(enum apic_register name)
{
	return apic_registers ? apic_registers[name / 4] : (uint32_t)rdmsr(X2APIC_MSRS + name / 16);
}

static inline void apic_write(enum apic_register name, uint32_t value)
{
	if (apic_registers)
		apic_registers[name / 4] = value;
	else
		wrmsr(X2APIC_MSRS + name / 16, value);
}

/* Call this once on each CPU, the boot CPU first. */
void apic_start(void);

uint32_t apic_id(void);

/* Sends a vector, APIC_NMI, APIC_INIT or APIC_STARTUP, also to this CPU itself. */
void apic_send(uint32_t destination, uint32_t message);

/* Boot only, after tsc_start. */
void apic_timer_calibrate(void);

/* Raises VECTOR_ALARM once, after about `ticks` of the TSC or sooner if that is too far off. */
void apic_timer_set(uint64_t ticks);
void apic_timer_cancel(void);

/* Boot only: masks the 8259s and every input of the I/O APICs, except those that raise SMIs. */
void ioapic_start(void);

/* The global interrupt that an ISA IRQ is wired to. */
uint32_t ioapic_isa_input(uint8_t irq);

/*
 * Delivers edges on a global interrupt to one CPU, as a vector or APIC_NMI, or stops that with
 * APIC_MASKED. Returns false if no I/O APIC has the input. One caller at a time; not in NMI.
 */
bool ioapic_route(uint32_t input, uint32_t destination, uint32_t message);
