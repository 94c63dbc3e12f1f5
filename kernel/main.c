/* The boot, step by step: from the boot loader to the end of the stream. */
#include <string.h>

#include "arch/x86/acpi.h"
#include "arch/x86/apic.h"
#include "arch/x86/tsc.h"
#include "boot/boot.h"
#include "boot/firmware.h"
#include "drivers/screen/screen.h"
#include "drivers/serial/uart.h"
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/mm/memory.h"
#include "kernel/mm/stack.h"
#include "kernel/profile/backlog.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/code.h"
#include "kernel/profile/log.h"
#include "kernel/profile/medians.h"
#include "kernel/profile/process.h"
#include "kernel/run/conditions.h"
#include "kernel/run/panic.h"
#include "kernel/run/run.h"
#include "kernel/selftest/selftest.h"

static struct boot_information boot;
static struct metered_cpu first_cpu;

static void start_screen(void)
{
	const struct boot_framebuffer *frame = &boot.framebuffer;

	if (frame->address)
		screen_start_graphics(frame->address, frame->pitch, frame->width, frame->height,
				      frame->bytes_per_pixel);
	else if (boot.has_text_screen)
		screen_start_text();
	screen_print("bareprof\n");
}

static const struct plan *read_plan(void)
{
	const struct plan *plan = to_virtual(boot.module.start);
	const char *problem = plan_check(plan, boot.module.end - boot.module.start);

	if (!boot.module.end)
		panic("the boot loader loaded no run plan; the packed files must fit in one "
		      "piece of RAM below 4 GiB");
	if (problem)
		panic("the boot module is not a run plan of this kernel: %s", problem);
	run_set_plan(plan);
	code_start(plan);
	process_log_start(plan);
	return plan;
}

static void start_other_cpu(uint32_t id)
{
	struct metered_cpu *other = boot_alloc(sizeof(*other));

	if (!cpu_start_other(&boot, id, &other->cpu, boot_alloc_stacks(CPU_STACKS + 1)))
		notice("the CPU with APIC ID %u did not start or keep time, and is left out", id);
}

static void start_cpus(unsigned limit)
{
	const struct acpi_machine *machine = acpi_machine();
	uint32_t ids[ACPI_MAX_CPUS];

	cpu_start_interrupts(boot_alloc_stacks(CPU_STACKS));
	memcpy(ids, machine->apic_ids, sizeof(ids));
	topology_sort(ids, machine->cpu_count, this_cpu()->apic_id);
	for (uint32_t i = 0; i < machine->cpu_count && cpu_count() < limit; i++)
		if (ids[i] != this_cpu()->apic_id)
			start_other_cpu(ids[i]);
	if (machine->cpus_left_out && limit == PLAN_MAX_CPUS)
		notice("only %u of this machine's %u CPUs are used", cpu_count(),
		       machine->cpu_count + machine->cpus_left_out);
}

static bool may_be_precise(const struct plan *plan)
{
	const struct event *events = plan_at(plan, plan->events);

	for (size_t i = 0; i < plan->events.size / sizeof(*events); i++)
		if (events[i].source == EVENT_DEFAULT ||
		    events[i].flags & (EVENT_PRECISE | EVENT_PRECISE_IF_ABLE))
			return true;
	return !plan_runs_program(plan);
}

static void probe_cpu(void *plan)
{
	struct cpu *cpu = this_cpu();

	chain_start(cpu);
	pmc_probe(&cpu->pmc, cpu->index, may_be_precise(plan));
}

static void clear_counters(void *unused)
{
	(void)unused;
	pmc_clear(&this_cpu()->pmc);
}

/* A profile that nobody can receive is not worth taking. Other results fit on the screen. */
static bool machine_can_run(const struct plan *plan, const char *link_problem)
{
	if (link_problem)
		notice("%s", link_problem);
	if (link_problem && (plan->command == PLAN_RECORD || plan->command == PLAN_COVER)) {
		notice("a profile leaves by a serial port, so the program was not run");
		return false;
	}
	if (plan->first_cpu >= cpu_count()) {
		notice("there is no CPU %u: this machine has %u", plan->first_cpu, cpu_count());
		return false;
	}
	return true;
}

static void show_machine(const struct plan *plan)
{
	const struct cpu *cpu = cpu_at(plan->first_cpu) ? cpu_at(plan->first_cpu) : this_cpu();

	print_on_screen("CPUs: %u at %lu MHz. Memory: %lu MiB.\n%s\n", cpu_count(),
			tsc_hz() / 1000000, memory_total() / MIB, pmc_describe(&cpu->pmc));
	if (pmc_trouble(&cpu->pmc))
		notice("%s", pmc_trouble(&cpu->pmc));
}

static void show_outcome(struct run_outcome outcome)
{
	static const char *const ends[] = {
		[RUN_EXITED] = "with status",
		[RUN_KILLED] = "by signal",
		[RUN_STOPPED] = "on request",
		[RUN_TIMED_OUT] = "at the time limit",
		[RUN_DEADLOCK] = "in a deadlock",
		[RUN_NO_MEMORY] = "for lack of memory",
		[RUN_CANNOT_EXECUTE] = "unexecuted, with error",
		[RUN_FAILED] = "in failure",
	};

	if (outcome.end == RUN_EXITED || outcome.status)
		print_on_screen("Ended %s %u\n", ends[outcome.end], outcome.status);
	else
		print_on_screen("Ended %s\n", ends[outcome.end]);
}

static void show_port(const struct uart *uart)
{
	if (uart)
		print_on_screen("The results go to the UART at %s %#lx.\n",
				uart->width ? "address" : "port", uart->address);
}

static struct run_outcome carry_out(const struct plan *plan)
{
	if (plan->command != PLAN_SELFTEST && plan->command != PLAN_LIST)
		return run_all();
	memory_rewind();
	return (struct run_outcome){.end = RUN_EXITED,
				    .status = plan->command == PLAN_LIST ? selftest_list(plan)
									 : selftest_run(plan)};
}

void kernel_start(uint32_t magic, uint32_t information)
{
	boot_read(&boot, magic, information);
	cpu_start_first(&first_cpu.cpu);
	memory_start(boot.ram, boot.ram_count);
	start_screen();

	const struct plan *plan = read_plan();

	chain_start(this_cpu());
	acpi_start(boot.has_acpi_pointer ? boot.acpi_pointer : NULL);
	firmware_save_devices();

	bool knows_time = tsc_start(plan->flags & PLAN_EMULATED ? NS_PER_SECOND : 0);
	const char *link_problem = link_start(plan);

	ioapic_start();
	start_cpus(plan->cpus ? plan->cpus : PLAN_MAX_CPUS);
	FOR_EACH_CPU(cpu)
		cpu_call(cpu, probe_cpu, (void *)plan);
	backlog_start(plan);
	log_start(plan);
	conditions_start(plan);
	link_listen();
	show_machine(plan);
	if (!knows_time)
		notice("no timer here could measure the TSC; times assume %lu MHz",
		       tsc_hz() / 1000000);

	struct run_outcome outcome = {.end = RUN_FAILED};

	if (machine_can_run(plan, link_problem))
		outcome = carry_out(plan);
	FOR_EACH_CPU(cpu)
		cpu_call(cpu, clear_counters, NULL);
	medians_show();
	conditions_finish(plan);
	show_outcome(outcome);
	show_port(uart_found());
	log_finish((struct note_trailer){.end = outcome.end,
					 .status = outcome.status,
					 .interrupts = outcome.interrupts,
					 .ticks = outcome.ticks});
	shut_down();
}
