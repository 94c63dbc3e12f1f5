/*
 * The NMI handler, kernel_nmi, turns a counter overflow into a sample in this CPU's ring buffer. It
 * takes no lock, never faults, and does not use GS. It and its helpers return true to divert the
 * NMI into an ordinary trap. The functions below kernel_nmi take samples outside NMI.
 */
#include <string.h>

#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "arch/x86/tsc.h"
#include "kernel/core/assert.h"
#include "kernel/profile/batch.h"
#include "kernel/profile/branches.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/log.h"
#include "kernel/profile/rewind.h"
#include "kernel/profile/sampler.h"
#include "kernel/profile/session.h"
#include "kernel/profile/walk.h"
#include "kernel/sched/run.h"
#include "kernel/sched/watchdog.h"

/* No handler takes this long, so the program has run between samples that are further apart. */
#define HANDLER_LIMIT_NS 100000

ALWAYS_INLINE void fill_header(struct sample *sample, const struct thread_profile *thread,
			       const struct sampler *sampler, bool from_user)
{
	sample->tsc = rdtsc();
	sample->period = sampler->period.mean;
	memcpy(&sample->pid, &thread->pid, sizeof(sample->pid) + sizeof(sample->tid));
	memcpy(&sample->id, &sampler->id, sizeof(sample->id) + sizeof(sample->flags));
	if (!from_user)
		sample->flags &= ~PMCLOG_CHAIN_USER;
	sample->part_words = 0;
	sample->dither = sampler->period.dither;
}

static void take_chain(struct sample *sample, struct cpu *cpu, const struct thread_profile *thread,
		       const struct trap_frame *frame)
{
	sample->frames[0] = frame->rip;
	if (session.takes_chains)
		chain_finish(sample, chain_walk(cpu, thread, frame, sample->frames));
	else
		chain_finish(sample, (struct unwind_result){sample->frames + 1, CHAIN_COMPLETE});
}

/* A freestanding program may have interrupts off and miss the IPI, so its NMI is diverted too. */
static bool wake_worker(struct cpu *cpu, const struct trap_frame *frame)
{
	log_wake_worker(cpu);
	return current_run.in_ring0 && program_owns(frame);
}

/*
 * Makes a deferred stack walk happen before the program runs again. An NMI in the program is
 * diverted. The kernel checks for pending work as it returns to the program, but it may be past
 * that check, so an interrupt is left pending.
 */
static bool request_capture(struct cpu *cpu, const struct trap_frame *frame)
{
	if (program_owns(frame))
		return true;
	apic_send(cpu->apic_id, VECTOR_WAKE);
	return false;
}

/* Adds any LBR branches to the reserved sample, and commits it or defers its stack walk. */
ALWAYS_INLINE bool commit_or_defer(struct cpu *cpu, struct sample *sample,
				   const struct trap_frame *frame)
{
	if (meter_of(cpu)->has_branches)
		branches_add(&cpu->pmc, sample);
	if (sample->end == CHAIN_NO_STACK && thread_defer(meter_of(cpu)->thread, sample))
		return request_capture(cpu, frame);
	ring_commit(&meter_of(cpu)->ring, sample_size(sample));
	return false;
}

/*
 * A counter for ring 0 also counts the entry and exit code of NMIs. If it overflows there, its NMI
 * seems to come from ring 3, and the sample is not the program's.
 */
static bool is_handler_event(const struct meter *meter, unsigned slot,
			     const struct trap_frame *frame)
{
	return trap_from_user(frame) &&
	       !(session.events[meter->slot_events[slot]].flags & EVENT_USER);
}

/*
 * Lengthens the period if the program makes no progress between samples. A slow instruction such as
 * REP MOVSB is also sampled many times in a row, but it changes the registers as it goes.
 */
static __attribute__((noinline)) void throttle(struct sampler *sampler,
					       const struct trap_frame *frame)
{
	const uint64_t *registers = (const uint64_t *)frame;
	uint64_t hash = frame->rflags ^ frame->rsp << 16;

	for (size_t i = 0; i < offsetof(struct trap_frame, vector) / sizeof(*registers); i++)
		hash = hash * GOLDEN_RATIO + registers[i];
	sampler->was_throttled |=
		period_throttle(&sampler->period, hash, rdtsc(), tsc_from_ns(HANDLER_LIMIT_NS));
}

/*
 * Starts a slot's next period, `late` events after the last one ended. Call it before the commit,
 * as it may add to the sample's weight.
 */
ALWAYS_INLINE void rearm(struct pmc *pmc, unsigned slot, struct sampler *sampler, uint64_t late,
			 struct sample *sample, const struct trap_frame *frame)
{
	struct period *period = &sampler->period;
	int64_t skid = (int64_t)(late - pmc_handler_cost(pmc, slot));

	if (unlikely(period_is_stalled(period, frame->rip)) && pmc_is_counter(pmc, slot))
		throttle(sampler, frame);
	pmc_arm(pmc, slot,
		period_credit(period, period_next(period, sample->tsc), skid, &sample->period));
}

static void skip_sample(struct cpu *cpu, unsigned slot, const struct trap_frame *frame)
{
	struct sample skipped = {.tsc = rdtsc()};

	rearm(&cpu->pmc, slot, meter_of(cpu)->slot_samplers[slot], pmc_skid(&cpu->pmc, slot),
	      &skipped, frame);
}

static void lose_sample(struct cpu *cpu, unsigned slot, enum loss cause,
			const struct trap_frame *frame)
{
	meter_of(cpu)->totals.lost[cause]++;
	skip_sample(cpu, slot, frame);
}

ALWAYS_INLINE void add_part(struct sample *sample, enum sample_part_kind kind, const void *payload,
			    size_t size)
{
	struct sample_part *part = sample_next_part(sample);

	memcpy(part->payload, payload, size);
	sample_add_part(sample, part, kind, size);
}

ALWAYS_INLINE void add_hardware_parts(struct cpu *cpu, struct sample *sample,
				      const struct precise_record *record)
{
	if (record->access.flags)
		add_part(sample, PART_ACCESS, &record->access, sizeof(record->access));
	if (meter_of(cpu)->has_branches)
		branches_add(&cpu->pmc, sample);
}

/*
 * The NMI comes after the instruction that a precise record names, so the chain is rewound to that
 * instruction. If the stack walk has to be deferred, what the rewind needs waits with the sample.
 */
static bool commit_precise(struct cpu *cpu, struct sample *sample,
			   const struct precise_record *record, const struct trap_frame *frame)
{
	struct meter *meter = meter_of(cpu);
	struct rewind rewind;

	sample->flags =
		(sample->flags & ~PMCLOG_CHAIN_USER) | (record->ip >> 63 ? 0 : PMCLOG_CHAIN_USER);
	if (session.takes_chains)
		rewind_find(&rewind, cpu, record, sample);
	else
		sample->frames[0] = record->ip;
	if (session.takes_chains && sample->end == CHAIN_NO_STACK) {
		add_part(sample, PART_REWIND, &rewind, rewind_size(&rewind));
		add_hardware_parts(cpu, sample, record);
		if (thread_defer(meter->thread, sample))
			return request_capture(cpu, frame);
		sample->part_words = 0;
	}
	if (session.takes_chains)
		rewind_apply(&rewind, sample);
	add_hardware_parts(cpu, sample, record);
	ring_commit(&meter->ring, sample_size(sample));
	return false;
}

static bool take_sample(struct cpu *cpu, unsigned slot, const struct trap_frame *frame)
{
	struct meter *meter = meter_of(cpu);
	struct sampler *sampler = meter->slot_samplers[slot];
	const struct precise_record *record =
		pmc_is_precise(&cpu->pmc, slot) ? pmc_record(&cpu->pmc, slot) : NULL;
	bool is_outside =
		!cpu->counters.are_running || (!record && is_handler_event(meter, slot, frame));
	const struct thread_profile *thread = is_outside ? NULL : meter->thread;
	struct sample *sample = ring_reserve(&meter->ring);
	bool divert = ring_needs_reader(&meter->ring) && wake_worker(cpu, frame);

	if (!cpu->counters.are_running && pmc_is_counter(&cpu->pmc, slot)) {
		pmc_postpone(&cpu->pmc, slot);
		return divert;
	}
	if (record && (record->is_unwanted || sampler_is_own_record(record->ip, record->sp))) {
		skip_sample(cpu, slot, frame);
		return divert;
	}
	meter->totals.taken++;
	if (!thread || ring_is_full(&meter->ring)) {
		lose_sample(cpu, slot, thread ? LOSS_RING_FULL : LOSS_OUTSIDE, frame);
		return divert;
	}
	if (record && !record->ip) {
		lose_sample(cpu, slot, LOSS_IMPRECISE, frame);
		return divert;
	}
	fill_header(sample, thread, sampler, trap_from_user(frame));
	take_chain(sample, cpu, thread, frame);
	rearm(&cpu->pmc, slot, sampler, pmc_skid(&cpu->pmc, slot), sample, frame);
	if (record)
		return commit_precise(cpu, sample, record, frame) || divert;
	return commit_or_defer(cpu, sample, frame) || divert;
}

static __attribute__((noinline)) bool take_samples(struct cpu *cpu, uint32_t claimed,
						   struct trap_frame *frame)
{
	uint32_t slots = claimed & meter_of(cpu)->sampling_slots;
	bool divert = false;

	if (unlikely(current_run.in_ring0) && watchdog_claim(cpu, claimed)) {
		claimed |= PMC_EXPECTED;
		divert = program_owns(frame);
	}
	if (pebs_has_batch(&cpu->pmc)) {
		batch_take(cpu);
		divert |= ring_needs_reader(&meter_of(cpu)->ring) && wake_worker(cpu, frame);
	}
	if (!slots && claimed)
		meter_of(cpu)->totals.other_nmis++;
	else if (!slots)
		meter_of(cpu)->totals.unclaimed_nmis++;
	FOR_EACH_BIT(slot, slots)
		divert |= take_sample(cpu, (unsigned)slot, frame);
	cpu_skip_wait(frame);
	return divert;
}

/* Fills in a sample of ring 3, with its chain, and starts the slot's next period. */
ALWAYS_INLINE struct unwind_result take_in_program(struct cpu *cpu, unsigned slot, bool is_precise,
						   struct sampler *sampler, struct sample *sample,
						   const struct trap_frame *frame)
{
	const struct thread_profile *thread = meter_of(cpu)->thread;
	struct unwinder *unwinder = thread->unwinder;

	meter_of(cpu)->totals.taken++;
	fill_header(sample, thread, sampler, true);
	rearm(&cpu->pmc, slot, sampler,
	      is_precise ? pmc_record_skid(&cpu->pmc, slot) : pmc_skid(&cpu->pmc, slot), sample,
	      frame);

	struct unwind_result chain = unwind_inline(unwinder, frame, frame->rip + 1, sample->frames,
						   sample->frames + PMCLOG_MAX_FRAMES);

	sample->frames[0]--; /* the walk took RIP + 1, like a return address */
	chain_finish(sample, chain);
	return chain;
}

/* The fast path of take_sample, for when slot 0 alone has overflowed and the CPU was in ring 3. */
ALWAYS_INLINE bool take_usual_sample(struct cpu *cpu, struct sample *sample,
				     const struct trap_frame *frame)
{
	struct meter *meter = meter_of(cpu);
	struct unwind_result chain =
		take_in_program(cpu, 0, false, &meter->samplers[0], sample, frame);

	if (unlikely(chain.why != CHAIN_COMPLETE || meter->has_branches))
		return commit_or_defer(cpu, sample, frame);
	ring_commit(&meter->ring, (size_t)((char *)chain.end - (char *)sample));
	return false;
}

/* Whether one precise slot has overflowed, and both its record and the NMI are of ring 3. */
ALWAYS_INLINE bool is_usual_precise(struct cpu *cpu, uint32_t claimed,
				    const struct trap_frame *frame)
{
	if (claimed & (claimed - 1) || !(claimed & meter_of(cpu)->sampling_slots))
		return false;

	const struct precise_record *record =
		pmc_record(&cpu->pmc, (unsigned)__builtin_ctz(claimed));

	return (int64_t)record->ip > 0 && !record->is_unwanted && session.takes_chains &&
	       cpu->counters.are_running && trap_from_user(frame) &&
	       !ring_needs_reader(&meter_of(cpu)->ring);
}

static __attribute__((noinline)) bool take_usual_precise(struct cpu *cpu, unsigned slot,
							 const struct trap_frame *frame)
{
	struct meter *meter = meter_of(cpu);
	const struct precise_record *record = pmc_record(&cpu->pmc, slot);
	struct sample *sample = ring_reserve(&meter->ring);

	take_in_program(cpu, slot, true, meter->slot_samplers[slot], sample, frame);
	if (sample->end != CHAIN_COMPLETE || rewind_is_needed(meter->thread, record, frame->rip))
		return commit_precise(cpu, sample, record, frame);
	sample->frames[0] = record->ip;
	add_hardware_parts(cpu, sample, record);
	ring_commit(&meter->ring, sample_size(sample));
	return false;
}

bool kernel_nmi(struct trap_frame *frame, struct cpu *cpu)
{
	if (unlikely(cpu->nmi_catcher)) {
		cpu->nmi_catcher(frame);
		return false;
	}
	uint32_t claimed = pmc_claim(&cpu->pmc, frame);
	struct sample *sample;
	bool divert;

	if (likely(claimed == BIT(0) && meter_of(cpu)->is_usual && cpu->counters.are_running &&
		   trap_from_user(frame) && ring_try_reserve(&meter_of(cpu)->ring, &sample)))
		divert = take_usual_sample(cpu, sample, frame);
	else if (is_usual_precise(cpu, claimed, frame))
		divert = take_usual_precise(cpu, (unsigned)__builtin_ctz(claimed), frame);
	else
		divert = take_samples(cpu, claimed, frame);
	pmc_release(&cpu->pmc);
	return divert;
}

/* Takes a sample and logs it at once, or defers it. Returns the length of the next period. */
static uint32_t take_outside_nmi(struct cpu *cpu, struct sampler *sampler, int64_t skid,
				 const struct trap_frame *frame)
{
	SAMPLE_BUFFER(sample);

	DEBUG_ASSERT(meter_of(cpu)->thread);
	meter_of(cpu)->totals.fired++;
	fill_header(sample, meter_of(cpu)->thread, sampler, trap_from_user(frame));
	take_chain(sample, cpu, meter_of(cpu)->thread, frame);

	uint32_t next = period_credit(&sampler->period, period_next(&sampler->period, sample->tsc),
				      skid, &sample->period);

	if (sample->end != CHAIN_NO_STACK || !thread_defer(meter_of(cpu)->thread, sample))
		log_sample(sample);
	return next;
}

void sampler_count(unsigned event, const struct trap_frame *frame)
{
	struct cpu *cpu = this_cpu();
	struct sampler *sampler = &meter_of(cpu)->samplers[event];

	DEBUG_ASSERT(event < PLAN_MAX_EVENTS);
	if (!--sampler->remaining)
		sampler->remaining = take_outside_nmi(cpu, sampler, 0, frame);
}

uint32_t sampler_take_late(unsigned slot, int64_t skid, const struct trap_frame *frame)
{
	struct cpu *cpu = this_cpu();

	DEBUG_ASSERT(meter_of(cpu)->sampling_slots & BIT(slot));
	return take_outside_nmi(cpu, meter_of(cpu)->slot_samplers[slot], skid, frame);
}
