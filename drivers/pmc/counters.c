/* Programming and reading core counters, for all their back ends. */
#include "drivers/pmc/counters.h"

#include "drivers/pmc/derived.h"

/* Intel's event lists warn that this counter can report an overflow just after it is armed. */
#define REFERENCE_COUNTER (FIRST_FIXED + 2)

static uint64_t fixed_nibble(const struct pmc_counter *counter)
{
	uint64_t select = counter->select;
	uint64_t nibble = (select & SELECT_OS ? FIXED_OS : 0) |
			  (select & SELECT_USR ? FIXED_USR : 0) |
			  (select & SELECT_ANY_THREAD ? FIXED_ANY_THREAD : 0) |
			  (select & SELECT_INT ? FIXED_PMI : 0) |
			  (select & SELECT_ADAPTIVE ? FIXED_ADAPTIVE : 0);

	return nibble << 4 * (counter->number - FIRST_FIXED);
}

static void note_sampled(struct pmc *pmc, const struct pmc_counter *counter)
{
	struct pmc_counters *counters = &pmc->counters;
	struct pmc_slot *slot = &pmc->slots[counter->slot];
	uint64_t step;

	constraint_period(&pmc->caps, counter->code, &step);
	slot->arm_msr = counter->count_msr;
	slot->arm_mask = align_down(caps_count_mask(&pmc->caps, counter->number), step);
	if (!counters->sampled && counter->number != REFERENCE_COUNTER) {
		counters->first_sampled = BIT(counter->number);
		counters->first_sampled_slot = pmc_slot_bit(pmc, slot);
	}
	if (counter->is_precise) /* any NMI may find a record, so none can take the short way */
		counters->first_sampled = UINT64_MAX;
	counters->sampled |= BIT(counter->number);
	counters->precise |= counter->is_precise ? BIT(counter->number) : 0;
	counters->pmi_status |= counter->is_precise ? STATUS_PEBS_BUFFER : BIT(counter->number);
	slot->arm(pmc, slot, INT32_MAX);
}

static void program_one(struct pmc *pmc, struct pmc_counter *counter)
{
	const struct pmu_registers *registers = &pmc->caps.registers;
	const struct pmc_slot *slot = &pmc->slots[counter->slot];

	counter->count_msr = caps_count_msr(&pmc->caps, counter->number);
	counter->last = counter->wraps = 0;
	pmc->counters.in_use |= BIT(counter->number);
	if (slot->flags & EVENT_SAMPLED && counter == &pmc->counters.list[slot->first])
		note_sampled(pmc, counter);
	else
		wrmsr(counter->count_msr, 0);
	if (counter->number >= FIRST_FIXED)
		return;
	counter->select_msr = caps_select_msr(&pmc->caps, counter->number);
	wrmsr(counter->select_msr, counter->select | (registers->control ? registers->enable : 0));
}

void counters_program(struct pmc *pmc)
{
	struct pmc_counters *counters = &pmc->counters;
	uint64_t before = counters->in_use, fixed_control = counters->firmware_fixed_control;

	pebs_program(pmc, false);
	counters->in_use = counters->sampled = counters->precise = counters->pmi_status = 0;
	counters->first_sampled = UINT64_MAX;
	if (pmc->working[UNIT_COUNTERS]->prepare)
		pmc->working[UNIT_COUNTERS]->prepare(pmc);
	FOR_EACH_COUNTER(counter, pmc) {
		program_one(pmc, counter);
		fixed_control |= counter->number >= FIRST_FIXED ? fixed_nibble(counter) : 0;
	}
	FOR_EACH_BIT(number, before & ~counters->in_use & GENERAL_COUNTERS)
		wrmsr(caps_select_msr(&pmc->caps, number), 0);
	if ((before | counters->in_use) & ~GENERAL_COUNTERS)
		wrmsr(IA32_FIXED_CTR_CTRL, fixed_control);
	if (pmc->caps.registers.clear)
		wrmsr(pmc->caps.registers.clear,
		      rdmsr(pmc->caps.registers.status) &
			      (before | counters->in_use | STATUS_LBR_FROZEN |
			       (pmc->pebs.format ? STATUS_PEBS_BUFFER : 0)));
	pebs_program(pmc, true);
	pmc_unmask();
}

void counters_clear(struct pmc *pmc)
{
	if (pmc->counters.sampled)
		pmc_expect_spurious_nmi(pmc);
	pmc->counters.count = 0;
	counters_program(pmc);
}

void counters_arm(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period)
{
	(void)pmc;
	wrmsr(slot->arm_msr, -period & slot->arm_mask);
}

/* A counter that is half full is reset, so that it cannot wrap during a later read. */
static uint64_t take_one(const struct pmc *pmc, struct pmc_counter *counter)
{
	uint64_t mask = caps_count_mask(&pmc->caps, counter->number);
	uint64_t value = rdmsr(counter->count_msr) & mask;
	uint64_t events = counter->wraps ? counter->wraps * (mask + 1) + value - counter->last
					 : (value - counter->last) & mask;

	/* A wrap that no NMI has seen is in `events` now, so a later NMI must not see it. */
	if (!counter->wraps && value < counter->last && pmc->caps.registers.clear)
		wrmsr(pmc->caps.registers.clear, BIT(counter->number));
	counter->wraps = 0;
	counter->last = value;
	if (counters_top_bit(value, mask)) {
		wrmsr(counter->count_msr, 0);
		counter->last = 0;
	}
	return events;
}

/* An event that is a difference can be negative for a while. The deficit is carried forward. */
uint64_t counters_take(struct pmc *pmc, struct pmc_slot *slot)
{
	struct pmc_counter *counter = &pmc->counters.list[slot->first];
	int64_t total = slot->balance;

	for (unsigned i = 0; i < slot->count; i++)
		total += counter[i].factor * (int64_t)take_one(pmc, &counter[i]);
	slot->balance = total < 0 ? total : 0;
	return (uint64_t)(total - slot->balance);
}

static bool has_overflowed(const struct pmc *pmc, const struct pmc_counter *counter)
{
	return !counters_top_bit(rdmsr(counter->count_msr),
				 caps_count_mask(&pmc->caps, counter->number));
}

/*
 * The overflow's own NMI may interrupt this function and call it again. That call either stores the
 * same sum or finds the counter armed, because the old sum is read first and the new one stored
 * last.
 */
void pmc_postpone(struct pmc *pmc, unsigned slot_index)
{
	struct pmc_slot *slot = &pmc->slots[slot_index];
	uint8_t number = pmc->counters.list[slot->first].number;
	uint64_t postponed = slot->postponed;

	compiler_barrier();

	uint64_t value = rdmsr(slot->arm_msr);

	if (counters_top_bit(value, caps_count_mask(&pmc->caps, number)))
		return;
	pmc_expect_spurious_nmi(pmc);
	slot->arm(pmc, slot, slot->min_period);
	if (pmc->caps.registers.clear)
		wrmsr(pmc->caps.registers.clear, BIT(number));
	compiler_barrier();
	slot->postponed = postponed + value + slot->min_period;
}

void counters_recover(struct pmc *pmc)
{
	FOR_EACH_COUNTER(counter, pmc)
		if (pmc->counters.sampled & BIT(counter->number))
			pmc_postpone(pmc, counter->slot);
}

/* An overflow's NMI that arrives later is an expected spurious NMI, so this need not wait. */
int64_t counters_remaining(struct pmc *pmc, struct pmc_slot *slot)
{
	uint64_t mask = caps_count_mask(&pmc->caps, pmc->counters.list[slot->first].number);

	pmc_postpone(pmc, (unsigned)(slot - pmc->slots));

	int64_t left = (int64_t)((-rdmsr(slot->arm_msr) & mask) - slot->postponed);

	slot->postponed = 0;
	if (slot->flags & EVENT_PRECISE) /* only its own record can say where a sample belongs */
		left = left > 0 ? left : 1;
	return left > 0 ? (int64_t)max_u64((uint64_t)left, slot->min_period) : left;
}

/* `control` is stored first, so an NMI between the two writes restores the new value. */
static inline void set_control(struct pmc *pmc, uint64_t control)
{
	pmc->counters.control = control;
	wrmsr(pmc->caps.registers.control, control);
}

void counters_start(struct pmc *pmc)
{
	if (unlikely(pmc->caps.hypervisor))
		counters_recover(pmc);
	set_control(pmc, pmc->counters.idle_control | pmc->counters.in_use);
}

void counters_stop(struct pmc *pmc)
{
	set_control(pmc, pmc->counters.idle_control);
}

void counters_repeat_interrupt(struct pmc *pmc)
{
	pmc_expect_spurious_nmi(pmc);
	apic_send(apic_id(), APIC_NMI);
}

static __attribute__((noinline)) uint32_t claim_overflows(struct pmc *pmc, uint64_t overflowed)
{
	uint32_t slots = pmc->counters.precise ? pebs_claim(pmc) & ~PMC_EXPECTED : 0;

	FOR_EACH_COUNTER(counter, pmc) {
		if (!(overflowed & BIT(counter->number)))
			continue;
		if (!(pmc->counters.sampled & BIT(counter->number)))
			counter->wraps++;
		else if (counter->number != REFERENCE_COUNTER || has_overflowed(pmc, counter))
			slots |= 1U << counter->slot;
	}
	pmc_expect_spurious_nmi(pmc);
	return slots ? slots : PMC_EXPECTED;
}

uint32_t counters_claim_status(struct pmc *pmc)
{
	uint64_t overflowed = pmc->counters.status & pmc->counters.in_use & ~pmc->counters.precise;

	if (overflowed)
		return claim_overflows(pmc, overflowed);
	return pmc->counters.precise ? pebs_claim(pmc) : pmc_claim_spurious(pmc);
}

static bool held_by_firmware(const struct pmc *pmc, uint64_t number, uint64_t fixed_control)
{
	uint64_t select = 0;

	if (number >= FIRST_FIXED)
		return fixed_control >> 4 * (number - FIRST_FIXED) & (FIXED_OS | FIXED_USR);
	rdmsr_checked(caps_select_msr(&pmc->caps, number), &select);
	return select != UINT64_MAX && select & pmc->caps.registers.enable;
}

/* Hypervisors and emulators may fault, or drop writes and read 0. */
static bool keeps_value(const struct pmc *pmc, uint64_t number)
{
	uint32_t msr = caps_count_msr(&pmc->caps, number);
	uint64_t pattern = (uint64_t)-0x12345 & caps_count_mask(&pmc->caps, number), seen;

	return (number >= FIRST_FIXED || wrmsr_checked(caps_select_msr(&pmc->caps, number), 0)) &&
	       wrmsr_checked(msr, pattern) && rdmsr_checked(msr, &seen) && seen == pattern &&
	       wrmsr_checked(msr, 0);
}

static bool quiet_global_registers(struct pmc *pmc)
{
	const struct pmu_registers *registers = &pmc->caps.registers;
	struct pmc_counters *counters = &pmc->counters;
	uint64_t control, status;

	if (!rdmsr_checked(registers->control, &control) ||
	    !rdmsr_checked(registers->status, &status))
		return false;
	counters->control = counters->idle_control = control & counters->firmware;
	return wrmsr_checked(registers->control, counters->control) &&
	       wrmsr_checked(registers->clear, 0);
}

bool counters_probe(struct pmc *pmc)
{
	struct pmc_counters *counters = &pmc->counters;
	uint64_t candidates = pmc->caps.counters, fixed_control = 0;

	if (candidates & ~GENERAL_COUNTERS && !rdmsr_checked(IA32_FIXED_CTR_CTRL, &fixed_control))
		candidates &= GENERAL_COUNTERS;
	FOR_EACH_BIT(number, candidates)
		if (held_by_firmware(pmc, number, fixed_control))
			counters->firmware |= BIT(number);
	FOR_EACH_BIT(number, counters->firmware >> FIRST_FIXED)
		counters->firmware_fixed_control |= fixed_control & FIXED_NIBBLE << 4 * number;
	if (pmc->caps.registers.control && !quiet_global_registers(pmc))
		candidates = 0;
	FOR_EACH_BIT(number, candidates & ~counters->firmware & ~pmc->caps.unsafe)
		if (keeps_value(pmc, number))
			counters->usable |= BIT(number);
	counters->dead =
		pmc->caps.counters & ~(counters->usable | counters->firmware | pmc->caps.unsafe);
	counters->responding = counters->usable;
	return counters->usable;
}
