/*
 * PEBS. A precise slot is a core counter that does not interrupt. When it overflows, the CPU writes
 * a record, and the first record in the buffer raises the PMI. The counter then goes on from 0, so
 * it is read and armed like any other. pebs_batch.h describes the other way to use the buffer.
 */
#include "drivers/pmc/counters.h"
#include "drivers/pmc/pebs_batch.h"

#define IA32_MISC_ENABLE  0x1a0
#define IA32_PEBS_ENABLE  0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define IA32_DS_AREA      0x600

#define CPUID_1_EDX_DS        BIT(21)
#define MISC_PEBS_UNAVAILABLE BIT(12)
#define LATENCY_ENABLE_SHIFT  32 /* with fixed formats, load latency has enable bits of its own */

#define FIRST_TIMED_FORMAT 3
#define BATCH_WORDS        (PEBS_BUFFER_WORDS * 3 / 4) /* the rest is for the PMI's skid */

/* Only a chain needs the registers, so a batch does without them where it can. */
static bool set_up_buffer(struct pmc_pebs *pebs, bool is_batched)
{
	uint64_t groups = PEBS_GROUP_MEMORY | (is_batched ? 0 : PEBS_GROUP_REGISTERS);
	size_t words = pebs_record_words(pebs->format, groups);

	pebs->is_batched = is_batched;
	pebs->record_words = words;
	pebs->store.base = pebs->store.index = pebs->records;
	pebs->store.threshold = pebs->records + (is_batched ? BATCH_WORDS / words : 1) * words;
	pebs->store.maximum = pebs->records + PEBS_BUFFER_WORDS / words * words;
	for (size_t i = 0; i < COUNT_OF(pebs->store.resets); i++)
		pebs->store.resets[i] = 0;
	return pebs->format < PEBS_FIRST_ADAPTIVE || wrmsr_checked(MSR_PEBS_DATA_CFG, groups);
}

static bool probe(struct pmc *pmc)
{
	struct pmc_pebs *pebs = &pmc->pebs;
	uint64_t capabilities, misc;

	if (!pmc->caps.has_capabilities || !(cpuid(1, 0).edx & CPUID_1_EDX_DS) ||
	    !rdmsr_checked(IA32_PERF_CAPABILITIES, &capabilities) ||
	    !rdmsr_checked(IA32_MISC_ENABLE, &misc) || misc & MISC_PEBS_UNAVAILABLE)
		return false;
	pebs->format = pebs_format(&pmc->caps, capabilities);
	return pebs->format && wrmsr_checked(IA32_PEBS_ENABLE, 0) && set_up_buffer(pebs, false) &&
	       wrmsr_checked(IA32_DS_AREA, (uint64_t)&pebs->store);
}

/* Returns the counter's bits in IA32_PEBS_ENABLE. */
static uint64_t note_precise(struct pmc *pmc, const struct pmc_counter *counter)
{
	struct pmc_pebs *pebs = &pmc->pebs;
	bool wants_data = pmc->slots[counter->slot].flags & EVENT_DATA;

	pebs->counter_slots[counter->number] = counter->slot;
	pebs->decoders[counter->slot] = pebs_decoder(&pmc->caps, wants_data ? counter->code : 0);
	if (counter->extra_msr == MSR_PEBS_LD_LAT && pebs->format < PEBS_FIRST_ADAPTIVE)
		return BIT(counter->number) | BIT(counter->number + LATENCY_ENABLE_SHIFT);
	return BIT(counter->number);
}

void pebs_program(struct pmc *pmc, bool on)
{
	uint64_t enable = 0;

	FOR_EACH_COUNTER(counter, pmc)
		if (on && counter->is_precise)
			enable |= note_precise(pmc, counter);
	if (enable == pmc->pebs.enable)
		return;
	pmc->pebs.enable = enable;
	wrmsr(IA32_PEBS_ENABLE, enable);
	set_up_buffer(&pmc->pebs, false);
}

bool pebs_start_batches(struct pmc *pmc)
{
	return pmc->pebs.enable && pmc->pebs.format >= FIRST_TIMED_FORMAT &&
	       set_up_buffer(&pmc->pebs, true);
}

/* The fixed counters follow 8 general ones, or from format 5 on, 32. */
static uint64_t *reset_of(struct pmc *pmc, unsigned slot)
{
	unsigned number = pmc->counters.list[pmc->slots[slot].first].number;
	unsigned first_fixed = pmc->pebs.format >= 5 ? 32 : 8;

	return &pmc->pebs.store
			.resets[number < FIRST_FIXED ? number : number - FIRST_FIXED + first_fixed];
}

void pebs_set_period(struct pmc *pmc, unsigned slot, uint64_t period)
{
	*reset_of(pmc, slot) = -period & pmc->slots[slot].arm_mask;
}

uint64_t pebs_period(struct pmc *pmc, unsigned slot)
{
	return -*reset_of(pmc, slot) & pmc->slots[slot].arm_mask;
}

uint64_t pebs_recover(struct pmc *pmc, unsigned slot)
{
	if (likely(pmc->pebs.store.index < pmc->pebs.store.maximum))
		return 0;

	uint64_t value = rdmsr(pmc->slots[slot].arm_msr), period = pebs_period(pmc, slot);

	if (counters_top_bit(value, pmc->slots[slot].arm_mask))
		return 0;
	pmc_arm(pmc, slot, period - value % period);
	return 1 + value / period;
}

/* Returns the counter's slot as a bit, or 0 if it has been armed since and the record is stale. */
ALWAYS_INLINE uint32_t give_record(struct pmc *pmc, uint64_t number, unsigned format,
				   const uint64_t *record)
{
	unsigned index = pmc->pebs.counter_slots[number];
	struct pmc_slot *slot = &pmc->slots[index];

	slot->record_skid = rdmsr(slot->arm_msr);
	if (counters_top_bit(slot->record_skid, slot->arm_mask))
		return 0;

	struct pebs_fields fields = pebs_fields(format, record);

	slot->record.ip = fields.ip;
	slot->record.next = fields.next;
	slot->record.sp = fields.sp;
	pebs_decode_access(&pmc->pebs.decoders[index], &fields, &slot->record.access);
	return 1U << index;
}

/* Haswell names every counter that has overflowed, so it can leave a record's owner in doubt. */
static uint32_t take_record(struct pmc *pmc, const uint64_t *record)
{
	unsigned format = pmc->pebs.format;
	uint64_t owners = pebs_fields(format, record).counters & pmc->counters.precise;
	uint32_t slots = 0;

	if (!owners && format == 2)
		owners = pmc->counters.precise;
	FOR_EACH_BIT(number, owners)
		slots |= give_record(pmc, number, format, record);
	FOR_EACH_BIT(slot, format == 2 && owners & (owners - 1) ? slots : 0)
		pmc->slots[slot].record.ip = 0;
	return slots;
}

static __attribute__((noinline)) uint32_t claim_all_records(struct pmc *pmc)
{
	struct pmc_pebs *pebs = &pmc->pebs;
	const uint64_t *end = pebs->store.index;
	uint32_t slots = 0;

	if (end == pebs->records)
		return pmc_claim_spurious(pmc);
	pmc_expect_spurious_nmi(pmc);
	if (pebs->is_batched)
		return PMC_EXPECTED;
	for (const uint64_t *at = pebs->records; at < end; at += pebs->record_words)
		slots |= take_record(pmc, at);
	pebs->store.index = pebs->records;
	return slots ?: PMC_EXPECTED;
}

/* Most often the buffer holds one record, of one counter, and that has raised this NMI. */
ALWAYS_INLINE uint32_t claim_records(struct pmc *pmc, unsigned format)
{
	struct pmc_pebs *pebs = &pmc->pebs;
	uint64_t owners = pebs_fields(format, pebs->records).counters & pmc->counters.precise;

	if (unlikely(pebs->store.index != pebs->store.threshold || pebs->is_batched || !owners ||
		     owners & (owners - 1)))
		return claim_all_records(pmc);
	pebs->store.index = pebs->records;
	return give_record(pmc, (uint64_t)__builtin_ctzll(owners), format, pebs->records)
		       ?: PMC_EXPECTED;
}

/* The core counters have been frozen. The CPU itself clears the status of a precise counter. */
uint32_t pebs_claim(struct pmc *pmc)
{
	pmc->counters.status &= ~pmc->counters.precise;
	return pmc->pebs.format < PEBS_FIRST_ADAPTIVE ? claim_records(pmc, 2)
						      : claim_records(pmc, PEBS_FIRST_ADAPTIVE);
}

/* The core counters' back end does the rest. */
const struct pmc_backend pebs_backend = {.probe = probe};
