#include "kernel/run/conditions.h"
#include "arch/x86/acpi_mode.h"
#include "arch/x86/idle.h"
#include "arch/x86/tsc.h"
#include "arch/x86/xhci.h"
#include "kernel/core/cpu.h"
#include "kernel/link/print.h"
#include "kernel/profile/log.h"
#include "kernel/run/speed.h"

#define MSR_MICROCODE      0x08b
#define IA32_THERM_STATUS  0x19c
#define CPUID_1_EDX_ACPI   BIT(22) /* IA32_THERM_STATUS exists */
#define THERM_LOG_HEAT     (BIT(1) | BIT(3))
#define THERM_LOG_POWER    (BIT(11) | BIT(13))
#define MSR_LS_CFG         0xc0011020
#define MSR_DE_CFG         0xc0011029
#define LS_CFG_NO_LOCK_MAP BIT(54)
#define DE_CFG_LFENCE      BIT(1)
#define FAMILY_K10         0x10
#define FAMILY_ZEN         0x17
#define KEY                "conditions="

/* Each is written by its own CPU, while the boot CPU waits. */
static struct cpu_conditions {
	struct msr_changes changes;
	const char *mechanism; /* that set the speed, or NULL */
	struct pmc_conditions before, after;
	bool logs_throttling;
	uint64_t thermal_status;
} cpus[PLAN_MAX_CPUS];

static bool is_in_acpi_mode;

/*
 * The vDSO needs an LFENCE that waits for earlier instructions. Zen's speculation on locked
 * instructions, SpecLockMap, makes counts of retired events differ from run to run.
 */
static void configure_amd(const struct pmu_caps *caps, struct msr_changes *changes)
{
	if (caps->family >= FAMILY_K10)
		msr_change(changes, MSR_DE_CFG, DE_CFG_LFENCE, DE_CFG_LFENCE);
	if (caps->family >= FAMILY_ZEN && !caps->hypervisor)
		msr_change(changes, MSR_LS_CFG, LS_CFG_NO_LOCK_MAP, LS_CFG_NO_LOCK_MAP);
}

/* Deep sleep serves only turbo. The program's first CPU keeps its caches from one run to the next.
 */
static bool may_sleep_deeply(const struct plan *plan, const struct cpu *cpu)
{
	return plan->clock == PLAN_CLOCK_MAX && cpu->index != plan->first_cpu &&
	       !caps_amd(&cpu->pmc.caps) && !cpu->pmc.caps.hypervisor &&
	       idle_can_sleep_deeply(cpuid_or_zero);
}

/* A write to IA32_THERM_STATUS only clears its record of past throttling. */
static void start_cpu(void *argument)
{
	const struct plan *plan = argument;
	const struct pmc *pmc = &this_cpu()->pmc;
	struct cpu_conditions *own = &cpus[this_cpu()->index];

	if (caps_amd(&pmc->caps))
		configure_amd(&pmc->caps, &own->changes);
	else if (cpuid(1, 0).edx & CPUID_1_EDX_ACPI && !pmc->caps.hypervisor)
		own->logs_throttling = wrmsr_checked(IA32_THERM_STATUS, 0);
	own->mechanism = speed_set(plan->clock, &pmc->caps, cpuid_or_zero, &own->changes);
	this_cpu()->sleeps_deeply = may_sleep_deeply(plan, this_cpu());
	own->before = pmc_conditions(pmc);
}

static bool is_real_machine(const struct plan *plan)
{
	return !(plan->flags & PLAN_EMULATED) && !under_hypervisor();
}

/* One CPU acts at a time, because the threads of a core share some of the registers. */
void conditions_start(const struct plan *plan)
{
	if (is_real_machine(plan))
		xhci_disable_smis();
	is_in_acpi_mode = plan->flags & PLAN_ACPI_MODE && acpi_mode_enter();
	if (plan->flags & PLAN_ACPI_MODE && !is_in_acpi_mode)
		notice("the firmware did not switch to ACPI mode");
	FOR_EACH_CPU(cpu)
		cpu_call(cpu, start_cpu, (void *)plan);
}

static void finish_cpu(void *unused)
{
	struct cpu_conditions *own = &cpus[this_cpu()->index];

	(void)unused;
	own->after = pmc_conditions(&this_cpu()->pmc);
	if (own->logs_throttling)
		own->thermal_status = rdmsr_or_zero(IA32_THERM_STATUS);
	msr_undo(&own->changes);
}

/* APERF and MPERF stand still in an idle CPU, and MPERF ticks at the TSC's rate. */
static size_t describe_clock(char *text, size_t size, const struct plan *plan)
{
	const char *mechanism = cpus[plan->first_cpu].mechanism;
	uint64_t actual = 0, reference = 0;

	for (const struct cpu_conditions *each = cpus; each < cpus + cpu_count(); each++) {
		actual += each->after.actual_cycles - each->before.actual_cycles;
		reference += each->after.reference_cycles - each->before.reference_cycles;
	}
	for (; actual >= BIT(40); actual /= 2)
		reference /= 2;
	size_t used = reference ? format(text, size, "%lu MHz effective",
					 (actual * (tsc_hz() / 1000) / reference + 500) / 1000)
				: format(text, size, "speed unknown");

	if (!mechanism)
		return used + format(text + used, size - used, ", as the firmware set it");
	return used + format(text + used, size - used, ", set to %s by %s",
			     plan->clock == PLAN_CLOCK_MAX ? "max" : "base", mechanism);
}

static const char *describe_throttling(void)
{
	uint64_t status = 0;

	for (const struct cpu_conditions *each = cpus; each < cpus + cpu_count(); each++)
		status |= each->thermal_status;
	if (status & THERM_LOG_HEAT)
		return status & THERM_LOG_POWER ? "by heat and power" : "by heat";
	if (status & THERM_LOG_POWER)
		return "by power";
	return cpus[0].logs_throttling ? "none" : "unknown";
}

static const char *describe_idle(void)
{
	FOR_EACH_CPU(cpu)
		if (cpu->sleeps_deeply)
			return "; unused CPUs: in C6";
	return "";
}

/* Intel fills in the register's upper half at each CPUID of leaf 1. */
static uint32_t microcode_revision(void)
{
	if (caps_amd(&this_cpu()->pmc.caps))
		return (uint32_t)rdmsr_or_zero(MSR_MICROCODE);
	wrmsr_checked(MSR_MICROCODE, 0);
	cpuid(1, 0);
	return (uint32_t)(rdmsr_or_zero(MSR_MICROCODE) >> 32);
}

/* An SMI stops every CPU, so one CPU's count will do. */
static void report(const struct plan *plan)
{
	char about[192] = KEY, smis[16] = "unknown", microcode[16] = "unknown";
	uint32_t revision = microcode_revision();
	size_t used = sizeof(KEY) - 1;

	if (cpus[0].after.smis != UINT64_MAX)
		format(smis, sizeof(smis), "%u",
		       (uint32_t)(cpus[0].after.smis - cpus[0].before.smis));
	if (revision)
		format(microcode, sizeof(microcode), "%#x", revision);
	used += describe_clock(about + used, sizeof(about) - used, plan);
	used += format(about + used, sizeof(about) - used,
		       "; throttling: %s; SMIs: %s%s; microcode: %s%s", describe_throttling(), smis,
		       is_in_acpi_mode ? ", in ACPI mode" : "", microcode, describe_idle());
	log_note(NOTE_ABOUT, about, used + 1);
	print_on_screen("Clock: %s\n", about + sizeof(KEY) - 1);
}

void conditions_finish(const struct plan *plan)
{
	for (unsigned i = cpu_count(); i--;)
		cpu_call(cpu_at(i), finish_cpu, NULL);
	acpi_mode_leave();
	xhci_restore_smis();
	if (is_real_machine(plan))
		report(plan);
}

void conditions_abandon(void)
{
	msr_undo(&cpus[this_cpu()->index].changes);
	acpi_mode_leave();
	xhci_restore_smis();
}
