/* Starting the CPUs, and handing them work between runs. */
#include "kernel/core/cpu.h"
#include "arch/x86/acpi.h"
#include "arch/x86/apic.h"
#include "arch/x86/fpu.h"
#include "arch/x86/idle.h"
#include "arch/x86/instructions.h"
#include "arch/x86/tsc_sync.h"

#define TSC_AUX_NODE_SHIFT    12
#define CPUID_EXTENDED        0x80000001
#define CPUID_EXTENDED_RDTSCP BIT(27)

/* Written at boot. */
static struct cpu *cpus[ACPI_MAX_CPUS + 1];
static unsigned count;
static bool interrupts_started;
static char *next_stacks;
static _Atomic bool next_is_running;

unsigned cpu_count(void)
{
	return count;
}

struct cpu *cpu_at(unsigned index)
{
	return index < count ? cpus[index] : NULL;
}

/* CPUs start one at a time, so each can borrow the same trap stacks until start_devices. */
static void prepare(struct cpu *cpu)
{
	static char stacks[CPU_STACKS * KERNEL_STACK_SIZE]
		__attribute__((aligned(KERNEL_STACK_SIZE)));

	pmc_clear(&cpu->pmc);
	for (unsigned i = 0; i < ALARMS; i++)
		cpu->alarms[i] = ALARM_NEVER;
	cpu_load_tables(&cpu->entry, stacks);
}

/* As on Linux, RDTSCP tells a program its CPU and its node. */
static void start_devices(struct cpu *cpu, char *stacks)
{
	paging_start_cpu();
	cpu_set_trap_stacks(&cpu->entry, stacks, GUARDED_STACK_SIZE);
	apic_start();
	fpu_start();
	cpu->apic_id = apic_id();
	cpu->topology = topology_of(cpu->apic_id);
	if (cpuid(CPUID_EXTENDED, 0).edx & CPUID_EXTENDED_RDTSCP)
		wrmsr_checked(MSR_TSC_AUX, cpu->topology.node << TSC_AUX_NODE_SHIFT | cpu->index);
	interrupts_on();
}

void cpu_start_first(struct cpu *cpu)
{
	prepare(cpu);
	cpus[count++] = cpu;
}

void kernel_start_cpu(struct cpu *cpu)
{
	prepare(cpu);
	start_devices(cpu, next_stacks);
	next_is_running = true;
	for (;;) {
		while (!cpu->job)
			cpu_sleep();
		cpu->job(cpu->job_argument);
		cpu->job = NULL;
		cpu_wake(cpus[0]);
	}
}

void cpu_start_interrupts(char *stacks)
{
	topology_start(topology_decode(cpuid), acpi_table("SRAT"));
	start_devices(cpus[0], stacks);
	apic_timer_calibrate();
	interrupts_started = true;
}

static void hand_job(struct cpu *cpu, void (*function)(void *argument), void *argument)
{
	cpu->job_argument = argument;
	cpu->job = function;
	cpu_wake(cpu);
}

static void await_job(const struct cpu *cpu)
{
	while (cpu->job)
		cpu_sleep();
}

static bool synchronise_tsc(struct cpu *cpu)
{
	hand_job(cpu, tsc_sync_follow, NULL);
	bool is_in_step = tsc_sync_lead();

	await_job(cpu);
	if (!is_in_step)
		apic_send(cpu->apic_id, APIC_INIT);
	return is_in_step;
}

bool cpu_start_other(const struct boot_information *boot, uint32_t id, struct cpu *cpu,
		     char *stacks)
{
	cpu->index = count;
	next_stacks = stacks;
	next_is_running = false;
	if (!boot_start_cpu(boot, id, cpu,
			    stacks + CPU_STACKS * GUARDED_STACK_SIZE + KERNEL_STACK_SIZE,
			    &next_is_running) ||
	    !synchronise_tsc(cpu))
		return false;
	FOR_EACH_CPU(other)
		cpu->is_second_thread |= other->topology.package == cpu->topology.package &&
					 other->topology.core == cpu->topology.core;
	cpus[count++] = cpu;
	return true;
}

bool cpu_interrupts_started(void)
{
	return interrupts_started;
}

void cpu_call(struct cpu *cpu, void (*function)(void *argument), void *argument)
{
	ASSERT(this_cpu() == cpus[0] && !this_cpu()->task);
	if (cpu == cpus[0]) {
		function(argument);
		return;
	}
	hand_job(cpu, function, argument);
	await_job(cpu);
}

void cpu_call_all(void (*function)(void *argument), void *argument)
{
	ASSERT(this_cpu() == cpus[0] && !this_cpu()->task);
	for (unsigned i = 1; i < count; i++)
		hand_job(cpus[i], function, argument);
	function(argument);
	for (unsigned i = 1; i < count; i++)
		await_job(cpus[i]);
}

void cpu_wake(struct cpu *cpu)
{
	if (cpu == this_cpu())
		cpu->woken = true;
	else
		apic_send(cpu->apic_id, VECTOR_WAKE);
}

/*
 * A CPU whose tasks are only waiting must keep their caches, and wake at once. One that has none
 * drops the last one's registers, because AMX's tiles would keep its core awake.
 */
static void wait_for_interrupt(const struct cpu *cpu)
{
	if (!cpu->sleeps_deeply || cpu->task_count) {
		cpu_wait();
		return;
	}
	fpu_reset();
	idle_wait_deeply();
}

void cpu_sleep(void)
{
	struct cpu *cpu = this_cpu();

	for (interrupts_off(); !cpu->woken; interrupts_off())
		wait_for_interrupt(cpu);
	cpu->woken = false;
	interrupts_on();
}

void cpu_catch_nmi(void (*handler)(const struct trap_frame *frame))
{
	this_cpu()->nmi_catcher = handler;
	compiler_barrier();
}

void cpu_catch_debug(void (*handler)(struct trap_frame *frame))
{
	this_cpu()->debug_catcher = handler;
	compiler_barrier();
}
