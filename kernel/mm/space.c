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

/* Written under the kernel lock, by the CPU that then waits for the answers. */
static struct memory_range shootdown_range;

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
	space_evict_idle(space);
	ASSERT(!space->cpus);
	pages_put(space->root);
}

void space_load(struct space *space)
{
	struct cpu *cpu = this_cpu();

	DEBUG_ASSERT(kernel_lock_is_held());
	if (cpu->space == space && !cpu->tlb_is_stale)
		return;
	cpu->tlb_is_stale = false;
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

static void flush_here(struct memory_range range)
{
	if (range.end - range.start > SINGLE_FLUSH_LIMIT)
		write_cr3(read_cr3());
	else
		for (uint64_t at = range.start; at < range.end; at += PAGE_SIZE)
			invlpg(at);
}

static void interrupt(struct cpu *cpu)
{
	cpu->must_flush = true;
	apic_send(cpu->apic_id, VECTOR_FLUSH);
}

/*
 * A CPU cannot take the interrupt inside an NMI handler, so this also waits for those to end.
 * An idle CPU does not use the program's addresses, so it can wait to flush until it has a task.
 */
static void flush_others(const struct space *space, struct memory_range range)
{
	const struct cpu *self = this_cpu();

	DEBUG_ASSERT(kernel_lock_is_held());
	if (space->cpus == (self->space == space))
		return;
	shootdown_range = range;
	FOR_EACH_CPU(cpu) {
		if (cpu == self || cpu->space != space)
			continue;
		if (cpu->task)
			interrupt(cpu);
		else
			cpu->tlb_is_stale = true;
	}
	FOR_EACH_CPU(cpu)
		await_flush(cpu);
}

void tlb_shootdown(const struct space *space)
{
	flush_others(space, (struct memory_range){0, UINT64_MAX});
}

void space_evict_idle(struct space *space)
{
	struct cpu *self = this_cpu();

	if (self->space == space && !self->task)
		space_load(NULL);
	if (space->cpus == (self->space == space))
		return;
	FOR_EACH_CPU(cpu) {
		if (cpu->space == space && !cpu->task) {
			space->cpus--;
			cpu->space = NULL;
			interrupt(cpu);
		}
	}
	FOR_EACH_CPU(cpu)
		await_flush(cpu);
}

void tlb_answer_shootdown(void)
{
	struct cpu *cpu = this_cpu();

	if (cpu->space)
		flush_here(shootdown_range);
	else
		write_cr3(to_physical(paging_kernel_root()));
	cpu->must_flush = false;
}

void space_flush(struct space *space, uint64_t start, uint64_t end)
{
	if (this_cpu()->space == space)
		flush_here((struct memory_range){start, end});
	flush_others(space, (struct memory_range){start, end});
}
