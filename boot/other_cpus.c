/* Starts another CPU with the INIT and start-up IPIs. */
#include <string.h>

#include "arch/x86/apic.h"
#include "arch/x86/tsc.h"
#include "boot/boot.h"

extern const char boot_cpu_start[], boot_cpu_start_end[];
extern struct {
	struct cpu *cpu;
	void *stack_top;
} boot_next_cpu;

static bool wait_for(const _Atomic bool *running, uint64_t ns)
{
	for (uint64_t deadline = tsc_deadline(ns); !*running && rdtsc() < deadline;)
		spin_pause();
	return *running;
}

/*
 * CPUs of the 64-bit era answer the first start-up IPI at once. The manual's 10 ms wait is spent
 * only on one that does not; a CPU that is already running ignores the second IPI.
 */
bool boot_start_cpu(const struct boot_information *boot, uint32_t apic_id, struct cpu *cpu,
		    void *stack_top, const _Atomic bool *running)
{
	uint32_t startup = APIC_STARTUP | (uint32_t)(boot->low_page / PAGE_SIZE);
	size_t size = (uint64_t)boot_cpu_start_end - (uint64_t)boot_cpu_start;

	if (!boot->low_page)
		return false;
	/* Writing to code again would make an emulator drop it, and then search every CPU's TLB. */
	if (memcmp(to_virtual(boot->low_page), boot_cpu_start, size) != 0)
		memcpy(to_virtual(boot->low_page), boot_cpu_start, size);
	boot_next_cpu.cpu = cpu;
	boot_next_cpu.stack_top = stack_top;
	apic_send(apic_id, APIC_INIT);
	/* Each PAUSE would make a hypervisor look through all its CPUs for one to run. */
	for (uint64_t deadline = tsc_deadline(10000); rdtsc() < deadline;)
		compiler_barrier();
	spin_pause();
	apic_send(apic_id, startup);
	if (wait_for(running, NS_PER_SECOND / 100))
		return true;
	apic_send(apic_id, startup);
	if (wait_for(running, 2 * NS_PER_SECOND))
		return true;
	apic_send(apic_id, APIC_INIT);
	return false;
}
