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

/*
 * Returns the slots that the record is for. A counter that has been armed since has left a stale
 * one. Haswell names every counter that has overflowed, so it can leave the owner in doubt.
 */
static uint32_t take_record(struct pmc *pmc, const uint64_t *record)
{
	const struct pmc_pebs *pebs = &pmc->pebs;
	struct pebs_fields fields = pebs_fields(pebs->format, record);
	uint64_t owners = fields.counters & pmc->counters.precise;
	uint32_t slots = 0;

	if (unlikely(pebs->format == 2)) {
		owners = owners ?: pmc->counters.precise;
		fields.ip = owners & (owners - 1) ? 0 : fields.ip;
	}
	FOR_EACH_BIT(number, owners) {
		unsigned index = pebs->counter_slots[number];
		struct pmc_slot *slot = &pmc->slots[index];

		if (counters_top_bit(rdmsr(slot->arm_msr), slot->arm_mask))
			continue;
		slots |= 1U << index;
		slot->record.ip = fields.ip;
		slot->record.next = fields.next;
		slot->record.access = pebs_decode_access(&pebs->decoders[index], &fields);
	}
	return slots;
}

/* The core counters have been frozen. The CPU itself clears the status of a precise counter. */
static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_pebs *pebs = &pmc->pebs;
	const uint64_t *end = pebs->store.index;
	uint32_t slots = PMC_EXPECTED;

	(void)frame;
	pmc->counters.status &= ~pmc->counters.precise;
	if (end == pebs->records)
		return 0;
	pmc_expect_spurious_nmi(pmc);
	if (pebs->is_batched)
		return slots;
	for (const uint64_t *record = pebs->records; record < end; record += pebs->record_words)
		slots |= take_record(pmc, record);
	pebs->store.index = pebs->records;
	return slots;
}

/* The counters do all but the claim. */
const struct pmc_backend pebs_backend = {.probe = probe, .claim = claim};
