/* Taking samples. The NMI path takes no lock, never faults, and does not use GS. */
#include "kernel/profile/sampler.h"
#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/log.h"
#include "kernel/profile/session.h"
#include "kernel/program.h"

ALWAYS_INLINE void describe(struct sample *sample, struct cpu *cpu,
			    const struct thread_profile *thread, const struct sampler *sampler,
			    const struct trap_frame *frame)
{
	sample->tsc = rdtsc();
	sample->period = sampler->period.mean;
	sample->pid = thread->pid;
	sample->tid = thread->tid;
	sample->id = sampler->id;
	sample->flags = sampler->flags | trap_from_user(frame);
	sample->branch_count = 0;
	sample->frames[0] = frame->rip;
	if (session.takes_chains)
		chain_finish(sample, chain_walk(cpu, thread, frame, sample->frames));
	else
		chain_finish(sample, (struct unwind_result){sample->frames + 1, CHAIN_COMPLETE});
}

/*
 * Returns true if the NMI should be diverted. A program in ring 0 may have interrupts off, so there
 * the IPI is not enough.
 */
static bool wake_worker(struct cpu *cpu, const struct trap_frame *frame)
{
	if (!cpu->meter.worker_is_woken) {
		cpu->meter.worker_is_woken = true;
		apic_send(cpu->apic_id, VECTOR_WORKER);
	}
	return program->in_ring0 && program_owns(frame);
}

/*
 * From the program, the NMI is diverted. From the kernel, the capture waits for the way out; in
 * case the last check on that way has been passed, an interrupt is left pending.
 */
static bool hasten_capture(struct cpu *cpu, const struct trap_frame *frame)
{
	if (program_owns(frame))
		return true;
	apic_send(cpu->apic_id, VECTOR_WAKE);
	return false;
}

ALWAYS_INLINE bool take_sample(struct cpu *cpu, unsigned slot, const struct trap_frame *frame)
{
	struct meter *meter = &cpu->meter;
	struct sampler *sampler = meter->slot_samplers[slot];
	struct thread_profile *thread = meter->active;
	struct sample *sample = ring_reserve(&meter->ring);
	bool divert =
		unlikely(ring_used(&meter->ring) >= RING_WATERMARK) && wake_worker(cpu, frame);

	meter->totals.taken++;
	if (unlikely(!thread || ring_is_full(&meter->ring))) {
		meter->totals.lost[thread ? LOSS_RING_FULL : LOSS_OUTSIDE]++;
		pmc_arm(&cpu->pmc, slot, sampler->period.mean);
		return divert;
	}
	describe(sample, cpu, thread, sampler, frame);
	if (meter->has_branches)
		sample->branch_count = (uint8_t)pmc_branches(&cpu->pmc, sample_branches(sample));

	uint32_t period = period_next(&sampler->period, sample->tsc);

	if (unlikely(sample->end == CHAIN_NO_STACK) && thread_defer(thread, sample))
		divert |= hasten_capture(cpu, frame);
	else
		ring_commit(&meter->ring, sample_size(sample));
	pmc_arm(&cpu->pmc, slot, period);
	return divert;
}

bool kernel_nmi(struct trap_frame *frame, struct cpu *cpu)
{
	bool divert = false;

	if (unlikely(cpu->nmi_catcher)) {
		cpu->nmi_catcher(frame);
		return false;
	}
	uint32_t claimed = pmc_claim(&cpu->pmc, frame), slots = claimed & cpu->meter.sampling_slots;

	if (!claimed)
		cpu->meter.totals.unclaimed_nmis++;
	else if (!slots)
		cpu->meter.totals.other_nmis++;
	FOR_EACH_BIT(slot, slots)
		divert |= take_sample(cpu, (unsigned)slot, frame);
	cpu_skip_wait(frame);
	pmc_release(&cpu->pmc);
	return divert;
}

void sampler_count(unsigned event, const struct trap_frame *frame)
{
	struct cpu *cpu = this_cpu();
	struct sampler *sampler = &cpu->meter.samplers[event];

	if (--sampler->remaining)
		return;

	SAMPLE_BUFFER(sample);

	cpu->meter.totals.fired++;
	describe(sample, cpu, cpu->meter.thread, sampler, frame);
	sampler->remaining = period_next(&sampler->period, sample->tsc);
	if (sample->end != CHAIN_NO_STACK || !thread_defer(cpu->meter.thread, sample))
		log_sample(sample);
}
