/* Turns batches of PEBS records into samples. */
#include "kernel/profile/batch.h"

#include <string.h>

#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "arch/x86/tsc.h"
#include "kernel/profile/sampler.h"
#include "kernel/profile/session.h"
#include "kernel/profile/thread.h"

#define FLUSH_LIMIT_NS 100000000 /* a CPU that has stopped in a panic never answers */

/* The samples of one slot differ only in their time, instruction and access. */
struct batch {
	struct ring *ring;
	uint64_t count;
	struct header {
		uint64_t words[sizeof(struct sample) / sizeof(uint64_t)];
	} headers[PMC_MAX_SLOTS];
};

static uint32_t precise_slots(const struct cpu *cpu)
{
	uint32_t slots = 0;

	FOR_EACH_BIT(number, cpu->pmc.counters.precise)
		slots |= 1U << cpu->pmc.pebs.counter_slots[number];
	return slots;
}

static bool has_small_factor(uint32_t number)
{
	return !(number % 2 && number % 3 && number % 5 && number % 7 && number % 11 &&
		 number % 13);
}

/*
 * One period lasts for a whole batch. If it had a factor in common with the length of a loop, the
 * batch would miss most of that loop. So it is moved towards the mean until it has no small factor.
 */
static void change_period(struct cpu *cpu, unsigned slot)
{
	struct period *period = &meter_of(cpu)->slot_samplers[slot]->period;
	uint32_t next = period_next(period, 0);

	while (next != period->mean && has_small_factor(next))
		next = next < period->mean ? next + 1 : next - 1;
	pebs_set_period(&cpu->pmc, slot, next);
}

void batch_start(struct cpu *cpu)
{
	const struct meter *meter = meter_of(cpu);

	FOR_EACH_BIT(slot, precise_slots(cpu))
		if (meter->slot_samplers[slot]->period.ticks_per_sample)
			return;
	if (session.takes_chains || meter->has_branches || !pebs_start_batches(&cpu->pmc))
		return;
	FOR_EACH_BIT(slot, precise_slots(cpu))
		change_period(cpu, (unsigned)slot);
}

static void fill_header(struct header *header, struct cpu *cpu, unsigned slot)
{
	const struct meter *meter = meter_of(cpu);
	const struct sampler *sampler = meter->slot_samplers[slot];
	struct sample sample = {
		.period = pebs_period(&cpu->pmc, slot),
		.pid = meter->thread->pid,
		.tid = meter->thread->tid,
		.id = sampler->id,
		.flags = sampler->flags,
		.depth = 1,
		.end = CHAIN_COMPLETE,
	};

	memcpy(header, &sample, sizeof(sample));
}

ALWAYS_INLINE void add_sample(void *context, unsigned slot, const struct pebs_fields *record,
			      const struct pebs_decoder *decoder)
{
	struct batch *batch = context;
	struct sample *sample = ring_reserve(batch->ring);
	struct sample_part *part = (struct sample_part *)&sample->frames[1];
	size_t size = (size_t)((char *)part - (char *)sample);

	memcpy(sample, &batch->headers[slot], sizeof(*sample));
	sample->tsc = record->tsc;
	sample->frames[0] = record->ip;
	if (unlikely(record->ip >> 63)) {
		if (sampler_is_own_record(record->ip, record->sp))
			return;
		sample->flags &= ~PMCLOG_CHAIN_USER;
	}
	if (likely(decoder->flags)) {
		pebs_decode_access(decoder, record, (struct access *)part->payload);
		sample_add_part(sample, part, PART_ACCESS, sizeof(struct access));
		size += sizeof(*part) + sizeof(struct access);
	}
	ring_commit(batch->ring, size);
	batch->count++;
}

static void count_sample(void *count, unsigned slot, const struct pebs_fields *record,
			 const struct pebs_decoder *decoder)
{
	(void)slot, (void)record, (void)decoder;
	++*(uint64_t *)count;
}

static void lose(struct meter *meter, enum loss cause, uint64_t count)
{
	meter->totals.taken += count;
	meter->totals.lost[cause] += count;
}

static void lose_batch(struct cpu *cpu, enum loss cause)
{
	uint64_t count = 0;

	pebs_take_batch(&cpu->pmc, count_sample, &count);
	lose(meter_of(cpu), cause, count);
}

static void keep_batch(struct cpu *cpu, uint32_t slots)
{
	struct batch batch;

	batch.ring = &meter_of(cpu)->ring;
	batch.count = 0;
	FOR_EACH_BIT(slot, slots)
		fill_header(&batch.headers[slot], cpu, (unsigned)slot);
	pebs_take_batch(&cpu->pmc, add_sample, &batch);
	meter_of(cpu)->totals.taken += batch.count;
}

static bool has_room(const struct cpu *cpu)
{
	const size_t size = sizeof(struct sample) + sizeof(uint64_t) + sizeof(struct sample_part) +
			    sizeof(struct access);
	const struct ring *ring = &meter_of(cpu)->ring;

	return ring_used(ring) + pebs_batch_limit(&cpu->pmc) * size + SAMPLE_MAX_SIZE <= ring->mask;
}

/* A batch that is taken early keeps its period, since each change costs a record in the log. */
void batch_take(struct cpu *cpu)
{
	uint32_t slots = precise_slots(cpu);
	bool is_whole = pebs_batch_is_whole(&cpu->pmc);

	FOR_EACH_BIT(slot, slots)
		lose(meter_of(cpu), LOSS_RING_FULL, pebs_recover(&cpu->pmc, (unsigned)slot));
	if (!meter_of(cpu)->thread)
		lose_batch(cpu, LOSS_OUTSIDE);
	else if (!has_room(cpu))
		lose_batch(cpu, LOSS_RING_FULL);
	else
		keep_batch(cpu, slots);
	FOR_EACH_BIT(slot, is_whole ? slots : 0)
		change_period(cpu, (unsigned)slot);
}

/* Only a CPU's NMI handler may write its ring, and an NMI reaches it whatever it is doing. */
void batch_flush(struct cpu *cpu)
{
	uint32_t batches = cpu->pmc.pebs.batches;

	if (likely(!pebs_has_batch(&cpu->pmc)))
		return;
	counters_pause();
	apic_send(cpu->apic_id, APIC_NMI);
	for (uint64_t end = tsc_deadline(FLUSH_LIMIT_NS);
	     cpu->pmc.pebs.batches == batches && rdtsc() < end;)
		spin_pause();
	counters_resume();
}
