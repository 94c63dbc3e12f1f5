/* Stops the machine, restarts it, or hands it back to the UEFI loader. */
#include "kernel/run/leave.h"
#include "arch/x86/acpi.h"
#include "arch/x86/apic.h"
#include "arch/x86/tsc.h"
#include "boot/firmware.h"
#include "kernel/core/cpu.h"
#include "kernel/run/conditions.h"
#include "kernel/run/run.h"

#define DEBUG_EXIT_PORT  0xf4
#define DEBUG_EXIT_CODE  0x10
#define KEYBOARD_COMMAND 0x64
#define KEYBOARD_RESET   0xfe
#define RESET_CONTROL    0xcf9
#define RESET_HARD       0x06
#define PATIENCE_NS      (NS_PER_SECOND / 10)
#define APIC_BASE_BSP    BIT(8)

/* The wait for a panic's report is bounded, because the report itself may be what panicked. */
#define REPORT_PATIENCE_NS (10 * NS_PER_SECOND)

static _Atomic bool is_leaving;
static const struct cpu *_Atomic last_halted;

static bool is_boot_cpu(void)
{
	return rdmsr(MSR_APIC_BASE) & APIC_BASE_BSP;
}

static void ignore_nmi(const struct trap_frame *frame)
{
	(void)frame;
}

void find_own_cpu(void)
{
	struct cpu *own = cpu_at(0);

	FOR_EACH_CPU(cpu)
		if (cpu_count() > 1 && cpu->apic_id == apic_id())
			own = cpu;
	wrmsr(MSR_GS_BASE, (uint64_t)own);
}

/* A panic leaves counters running and the clock set, and INIT resets neither. */
static void restore_cpu(void)
{
	find_own_cpu();
	this_cpu()->nmi_catcher = ignore_nmi;
	conditions_abandon();
	pmc_clear(&this_cpu()->pmc);
	apic_write(APIC_LVTPC, APIC_MASKED);
	apic_timer_cancel();
}

static _Noreturn void restore_and_halt(const struct trap_frame *unused)
{
	(void)unused;
	restore_cpu();
	last_halted = this_cpu();
	cpu_halt();
}

static void halt_other_cpu(struct cpu *cpu)
{
	cpu->nmi_catcher = restore_and_halt;
	apic_send(cpu->apic_id, APIC_NMI);
	for (uint64_t deadline = tsc_deadline(PATIENCE_NS);
	     last_halted != cpu && rdtsc() < deadline;)
		spin_pause();
}

void halt_other_cpus(void)
{
	FOR_EACH_CPU(cpu)
		if (cpu != this_cpu())
			halt_other_cpu(cpu);
}

static _Noreturn void return_to_loader(const struct trap_frame *unused)
{
	(void)unused;
	if (cpu_interrupts_started())
		restore_cpu();
	for (unsigned i = 1; i < cpu_count(); i++) {
		halt_other_cpu(cpu_at(i));
		apic_send(cpu_at(i)->apic_id, APIC_INIT);
	}
	firmware_return();
}

/* Firmware runs only on the boot CPU, and an NMI reaches that one whatever it is doing. */
static void send_boot_cpu_to_loader(void)
{
	is_leaving = true;
	if (is_boot_cpu())
		return_to_loader(NULL);
	cpu_at(0)->nmi_catcher = return_to_loader;
	apic_send(cpu_at(0)->apic_id, APIC_NMI);
}

/* Tries the chipset, then the keyboard controller, and then a triple fault. */
static void reboot(void)
{
	static const uint16_t no_table[5];

	out8(RESET_CONTROL, RESET_HARD);
	tsc_delay(PATIENCE_NS);
	out8(KEYBOARD_COMMAND, KEYBOARD_RESET);
	tsc_delay(PATIENCE_NS);
	__asm__ volatile("lidt %0; int3" : : "m"(no_table));
}

void leave_machine(void)
{
	enum plan_then then = run_plan() ? run_plan()->then : PLAN_THEN_HALT;

	interrupts_off();
	if (then == PLAN_THEN_EXIT && !firmware_loader)
		out8(DEBUG_EXIT_PORT, DEBUG_EXIT_CODE);
	if (firmware_loader)
		send_boot_cpu_to_loader();
	else if (then == PLAN_THEN_REBOOT)
		reboot();
	else if (then != PLAN_THEN_HALT)
		acpi_power_off();
	cpu_halt();
}

/* This polls, because a CPU that panicked in NMI can take no further NMI. */
void leave_when_told(void)
{
	if (!firmware_loader)
		cpu_halt();
	for (uint64_t deadline = tsc_deadline(REPORT_PATIENCE_NS);
	     !is_leaving && rdtsc() < deadline;)
		spin_pause();
	leave_machine();
}
