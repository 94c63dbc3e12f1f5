/*
 * PEBS in batches. The CPU reloads each precise counter itself, and interrupts only when the buffer
 * is nearly full. So a sample has no NMI of its own, and with it no call chain and no branches.
 * pmc_claim then names no precise slot, and the handler calls pebs_take_batch before pmc_release.
 */
#pragma once

#include "drivers/pmc/pmc.h"

typedef void pebs_sample_fn(void *context, unsigned slot, const struct pebs_fields *fields,
			    const struct pebs_decoder *decoder);

/*
 * While stopped, once all events are added. Returns false if no slot uses PEBS, or its records have
 * no time. Otherwise give each precise slot its period. Batches end with pmc_clear.
 */
bool pebs_start_batches(struct pmc *pmc);

/* While stopped or in NMI: the period that the CPU starts after each record of this slot. */
void pebs_set_period(struct pmc *pmc, unsigned slot, uint64_t period);
uint64_t pebs_period(struct pmc *pmc, unsigned slot);

/* On any CPU: whether records wait. Any NMI of their own CPU then takes them. */
static inline bool pebs_has_batch(const struct pmc *pmc)
{
	return pmc->pebs.is_batched && pmc->pebs.store.index != pmc->pebs.store.base;
}

/* NMI: whether the batch has raised the PMI, or is being taken early. */
static inline bool pebs_batch_is_whole(const struct pmc *pmc)
{
	return pmc->pebs.store.index >= pmc->pebs.store.threshold;
}

/* NMI: no batch has more samples than this. */
static inline size_t pebs_batch_limit(const struct pmc *pmc)
{
	return PEBS_BUFFER_WORDS / pmc->pebs.record_words * count_bits(pmc->counters.precise);
}

/*
 * NMI, before pebs_take_batch. If the PMI came so late that the buffer is full, a counter may have
 * overflowed with no record and no reload. This starts it again, and returns the records it missed.
 */
uint64_t pebs_recover(struct pmc *pmc, unsigned slot);

ALWAYS_INLINE void pebs_take_records(struct pmc *pmc, unsigned format, pebs_sample_fn *take,
				     void *context)
{
	const struct pmc_pebs *pebs = &pmc->pebs;
	const uint64_t *end = pebs->store.index, precise = pmc->counters.precise;
	size_t words = pebs->record_words;

	for (const uint64_t *record = pebs->records; record < end; record += words) {
		FOR_EACH_BIT(number, pebs_fields(format, record).counters & precise) {
			struct pebs_fields fields = pebs_fields(format, record);
			unsigned slot = pebs->counter_slots[number];

			take(context, slot, &fields, &pebs->decoders[slot]);
		}
	}
}

/* NMI: passes on the samples, oldest first, and empties the buffer. */
ALWAYS_INLINE void pebs_take_batch(struct pmc *pmc, pebs_sample_fn *take, void *context)
{
	if (pmc->pebs.format < PEBS_FIRST_ADAPTIVE)
		pebs_take_records(pmc, PEBS_FIRST_ADAPTIVE - 1, take, context);
	else
		pebs_take_records(pmc, PEBS_FIRST_ADAPTIVE, take, context);
	pmc->pebs.store.index = pmc->pebs.store.base;
	pmc->pebs.batches++;
}
