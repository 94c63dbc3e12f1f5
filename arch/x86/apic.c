/* Starts the local APIC, sends IPIs and programs the APIC timer. */
#include "arch/x86/apic.h"
#include "arch/x86/acpi.h"
#include "arch/x86/paging.h"
#include "arch/x86/trap.h"
#include "arch/x86/tsc.h"

#define BASE_X2APIC        BIT(10)
#define BASE_ENABLE        BIT(11)
#define CPUID_1_ECX_X2APIC BIT(21)
#define SPURIOUS_ENABLE    0x100U
#define ICR_PENDING        0x1000U
#define ICR_ASSERT         0x4000U
#define ICR_POLLS          100000
#define DIVIDE_BY_1        0xb
#define CALIBRATION_NS     200000

volatile uint32_t *apic_registers;

/* Timer ticks for each TSC tick, times 2^32. Written at boot. */
static uint64_t timer_ratio;

/*
 * Without interrupt remapping, only hypervisors promise that x2APIC mode works. So a real machine
 * stays in the firmware's mode, unless it has CPUs that an xAPIC cannot address.
 */
static bool needs_x2apic(uint64_t base)
{
	const struct acpi_machine *machine = acpi_machine();

	for (uint32_t i = 0; i < machine->cpu_count; i++)
		if (machine->apic_ids[i] >= UINT8_MAX)
			return true;
	return base & BASE_X2APIC || under_hypervisor();
}

void apic_start(void)
{
	static bool wants_x2apic; /* once the boot CPU does, all do */
	uint64_t base = rdmsr(MSR_APIC_BASE) | BASE_ENABLE;

	wrmsr(MSR_APIC_BASE, base);
	wants_x2apic = wants_x2apic || needs_x2apic(base);
	if (wants_x2apic && cpuid(1, 0).ecx & CPUID_1_ECX_X2APIC)
		wrmsr_checked(MSR_APIC_BASE, base | BASE_X2APIC);
	if (!(rdmsr(MSR_APIC_BASE) & BASE_X2APIC) && !apic_registers)
		apic_registers = paging_map_device(base & PTE_ADDRESS, PAGE_SIZE);
	apic_write(APIC_SPURIOUS, SPURIOUS_ENABLE | VECTOR_SPURIOUS);
	apic_write(APIC_TPR, 0);
	apic_write(APIC_LINT0, APIC_MASKED);
	apic_write(APIC_LINT1, APIC_NMI);
	apic_write(APIC_LVTPC, APIC_MASKED | APIC_NMI);
	apic_write(APIC_TIMER_INITIAL, 0);
	apic_write(APIC_TIMER_DIVIDE, DIVIDE_BY_1);
	apic_write(APIC_LVT_TIMER, VECTOR_ALARM);
}

uint32_t apic_id(void)
{
	return apic_registers ? apic_read(APIC_ID) >> 24 : apic_read(APIC_ID);
}

static void wait_for_delivery(void)
{
	for (unsigned polls = 0; apic_read(APIC_ICR_LOW) & ICR_PENDING && polls < ICR_POLLS;
	     polls++)
		spin_pause();
}

/* An xAPIC takes two writes. An NMI may come between them, so the old destination is restored. */
void apic_send(uint32_t destination, uint32_t message)
{
	if (!apic_registers) {
		/* This WRMSR does not serialise, so earlier stores must be fenced. */
		__asm__ volatile("mfence; lfence" : : : "memory");
		wrmsr(X2APIC_MSRS + APIC_ICR_LOW / 16,
		      (uint64_t)destination << 32 | ICR_ASSERT | message);
		return;
	}
	uint32_t interrupted = apic_read(APIC_ICR_HIGH);

	compiler_barrier();
	wait_for_delivery();
	apic_write(APIC_ICR_HIGH, destination << 24);
	apic_write(APIC_ICR_LOW, ICR_ASSERT | message);
	wait_for_delivery();
	apic_write(APIC_ICR_HIGH, interrupted);
}

/* A delay by a hypervisor or SMI only ever lowers the ratio, so the highest of three is kept. */
void apic_timer_calibrate(void)
{
	for (unsigned round = 0; round < 3; round++) {
		uint64_t start = rdtsc();

		apic_write(APIC_TIMER_INITIAL, UINT32_MAX);
		tsc_delay(CALIBRATION_NS);
		uint64_t counted = UINT32_MAX - apic_read(APIC_TIMER_CURRENT);

		timer_ratio = max_u64(timer_ratio, (counted << 32) / (rdtsc() - start));
	}
	apic_timer_cancel();
}

void apic_timer_set(uint64_t ticks)
{
	uint64_t count = (uint64_t)((unsigned __int128)min_u64(ticks, BIT(48)) * timer_ratio >> 32);

	apic_write(APIC_TIMER_INITIAL, (uint32_t)min_u64(count + 1, UINT32_MAX));
}

void apic_timer_cancel(void)
{
	apic_write(APIC_TIMER_INITIAL, 0);
}
