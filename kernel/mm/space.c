/* Loads address spaces, and keeps the TLBs of all CPUs consistent with them. */
#include <string.h>

#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "arch/x86/tsc.h"
#include "kernel/core/lock.h"
#include "kernel/mm/memory.h"
#include "kernel/mm/space.h"

#define SINGLE_FLUSH_LIMIT (32 * PAGE_SIZE) /* past this, refilling the whole TLB is cheaper */
#define SHOOTDOWN_LIMIT_S  30 /* a busy host may leave a virtual CPU waiting for seconds */

bool space_init(struct space *space)
{
	*space = (struct space){.root = pages_alloc(0)};
	if (!space->root)
		return false;
	memcpy(space->root, paging_kernel_root(), PAGE_SIZE);
	return true;
}

void space_destroy(struct space *space)
{
	ASSERT(!space->cpus);
	pages_put(space->root);
}

void space_load(struct space *space)
{
	struct cpu *cpu = this_cpu();

	DEBUG_ASSERT(kernel_lock_is_held());
	if (cpu->space == space)
		return;
	if (cpu->space)
		cpu->space->cpus--;
	if (space)
		space->cpus++;
	cpu->space = space;
	write_cr3(to_physical(space ? space->root : paging_kernel_root()));
}

/*
 * A CPU that sends on a slow link has interrupts off for a long time. It has paused its counters
 * then, so only the time in which it has not counts against it.
 */
static void await_flush(const volatile struct cpu *cpu)
{
	for (uint64_t deadline = 0; cpu->must_flush; spin_pause()) {
		if (!deadline || cpu->counters.pauses)
			deadline = tsc_deadline(SHOOTDOWN_LIMIT_S * NS_PER_SECOND);
		else if (rdtsc() > deadline && cpu->must_flush)
			panic("CPU %u has not answered a TLB shootdown in %d seconds", cpu->index,
			      SHOOTDOWN_LIMIT_S);
	}
}

/* A CPU cannot take the interrupt inside an NMI handler, so this also waits for those to end. */
void tlb_shootdown(const struct space *space)
{
	const struct cpu *self = this_cpu();

	DEBUG_ASSERT(kernel_lock_is_held());
	if (space->cpus == (self->space == space))
		return;
	FOR_EACH_CPU(cpu) {
		if (cpu != self && cpu->space == space) {
			cpu->must_flush = true;
			apic_send(cpu->apic_id, VECTOR_FLUSH);
		}
	}
	FOR_EACH_CPU(cpu)
		await_flush(cpu);
}

void tlb_answer_shootdown(void)
{
	write_cr3(read_cr3());
	this_cpu()->must_flush = false;
}

void space_flush(struct space *space, uint64_t start, uint64_t end)
{
	if (this_cpu()->space == space && end - start > SINGLE_FLUSH_LIMIT)
		write_cr3(read_cr3());
	else if (this_cpu()->space == space)
		for (uint64_t at = start; at < end; at += PAGE_SIZE)
			invlpg(at);
	tlb_shootdown(space);
}
