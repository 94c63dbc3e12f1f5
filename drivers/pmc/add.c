/* Adds an event: encodes its terms, assigns them to core counters, and programs those. */
#include "arch/x86/tsc.h"
#include "drivers/pmc/counters.h"
#include "drivers/pmc/derived.h"
#include "drivers/pmc/extra.h"

const char *counters_encode(const struct pmc *pmc, struct pmc_counter *counter, uint32_t flags)
{
	const char *why;

	/*
	 * A counter that only counts interrupts too, so that its wraps are counted. That needs a
	 * status register, which tells which counter wrapped.
	 */
	bool interrupts = flags & EVENT_SAMPLED ||
			  (pmc->counters.interrupts_work && pmc->caps.registers.status);

	counter->allowed = constraint_counters(&pmc->caps, counter->code, &why);
	counter->select = counter->code | (flags & EVENT_USER ? SELECT_USR : 0) |
			  (flags & EVENT_KERNEL ? SELECT_OS : 0) | (interrupts ? SELECT_INT : 0);
	return why;
}

/* A period starts inside the NMI handler, so with ring 0 counted it must outlast the handler. */
static uint64_t handler_margin(const struct event *event)
{
	if (!(event->flags & EVENT_KERNEL))
		return 0;
	if (event->source == EVENT_MEMORY)
		return 100;
	if (event->source != EVENT_GENERIC || event->config >= GENERIC_SLOTS)
		return 10000;
	switch (event->config) {
	case GENERIC_CYCLES:
	case GENERIC_REFERENCE_CYCLES:
	case GENERIC_BUS_CYCLES:
	case GENERIC_FRONT_END_STALLS:
	case GENERIC_BACK_END_STALLS:
		return 2000;
	default:
		return 100;
	}
}

static uint64_t likely_rate(const struct event *event)
{
	if (event->source != EVENT_GENERIC)
		return 0;
	if (event->config <= GENERIC_REFERENCE_CYCLES)
		return tsc_hz();
	return event->config == GENERIC_BRANCHES ? tsc_hz() / 6 : 0;
}

static void describe_slot(const struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			  struct pmc_slot_info *info)
{
	const struct pmu_caps *caps = &pmc->caps;
	const struct pmc_counter *counter = &pmc->counters.list[slot->first];
	bool fixed = counter->allowed & ~GENERAL_COUNTERS;
	uint64_t step, width = min_u64(caps->general_width, fixed ? caps->fixed_width : 64);

	slot->min_period = constraint_period(caps, counter->code, &step);
	info->class = caps_amd(caps) ? PMCLOG_CLASS_AMD
		      : fixed        ? PMCLOG_CLASS_INTEL_FIXED
				     : PMCLOG_CLASS_INTEL;
	info->min_period = max_u64(slot->min_period, handler_margin(event));
	info->max_period = BIT((caps->full_width_writes ? width : 32) - 1) - step;
	info->events_per_second = likely_rate(event);
}

/* The record raises the PMI, and not the overflow. */
static void make_precise(const struct pmc *pmc, struct pmc_counter *counter)
{
	counter->is_precise = true;
	counter->allowed &= pebs_counters(&pmc->caps, pmc->pebs.format, counter->code);
	counter->select &= ~SELECT_INT;
	if (pmc->pebs.format >= PEBS_FIRST_ADAPTIVE)
		counter->select |= SELECT_ADAPTIVE;
}

/* Writes the terms after the last counter in `list`. The caller raises `count` if they fit. */
static const char *encode_terms(struct pmc *pmc, const struct pmc_slot *slot,
				const struct derived_event *derived, uint32_t extra_msr)
{
	for (unsigned i = 0; i < slot->count; i++) {
		struct pmc_counter *counter = &pmc->counters.list[slot->first + i];

		*counter = (struct pmc_counter){.code = derived->terms[i].code,
						.config1 = derived->config1,
						.extra_msr = extra_msr,
						.factor = derived->terms[i].factor,
						.slot = (uint8_t)(slot - pmc->slots)};

		const char *why = pmc->working[UNIT_COUNTERS]->encode(pmc, counter, slot->flags);

		if (why)
			return why;
		counter->allowed &= pmc->counters.usable;
		if (i == 0 && slot->flags & EVENT_PRECISE)
			make_precise(pmc, counter);
		if (derived->counters)
			counter->allowed &= derived->counters | ~GENERAL_COUNTERS;
	}
	return NULL;
}

static bool assign_counters(struct pmc_counter *list, unsigned count)
{
	uint64_t allowed[PMC_MAX_COUNTERS] = {0};
	uint8_t places[PMC_MAX_COUNTERS] = {0};

	for (unsigned i = 0; i < count; i++)
		allowed[i] = list[i].allowed;
	if (!constraint_place(allowed, count, places))
		return false;
	for (unsigned i = 0; i < count; i++)
		list[i].number = places[i];
	return true;
}

static const char *check_sampling(const struct pmc *pmc, const struct derived_event *derived)
{
	if (!pmc->counters.interrupts_work)
		return "the counters count, but raise no interrupt; sample 'timer' instead";
	if (derived_terms(derived) > 1 || derived->terms[0].factor != 1)
		return "on this core it is computed from other events, so it can only be counted";
	return NULL;
}

static enum pmc_result full(const char **why)
{
	*why = "no counter is left that can count it; use fewer events at once";
	return PMC_FULL;
}

static bool holds_another_value(const struct pmc *pmc, uint32_t msr, uint64_t value)
{
	for (unsigned i = 0; i < pmc->counters.count; i++)
		if (pmc->counters.list[i].extra_msr == msr &&
		    pmc->counters.list[i].config1 != value)
			return true;
	return false;
}

/* KVM may fault on these registers, or drop what is written. */
static bool takes_value(uint32_t msr, uint64_t value)
{
	uint64_t seen;

	return wrmsr_checked(msr, value) && rdmsr_checked(msr, &seen) && seen == value;
}

/* Writes the event's second register, if any, and changes its code to the one that reads that
 * register. */
static enum pmc_result take_extra_register(const struct pmc *pmc, struct derived_event *derived,
					   bool is_precise, uint32_t *msr, const char **why)
{
	struct extra_choice choices[EXTRA_MAX_CHOICES];
	unsigned count = extra_choices(&pmc->caps, derived->terms[0].code, choices);

	if (!count && !derived->config1)
		return PMC_ADDED;
	if (!count)
		return pmc_refuse(why, "its code has no second register on this core");
	if (choices[0].msr == MSR_PEBS_LD_LAT && !is_precise)
		return pmc_refuse(why,
				  "load latency events work only with precise sampling; add :p");
	for (unsigned i = 0; i < count; i++) {
		if (holds_another_value(pmc, choices[i].msr, derived->config1))
			continue;
		if (!takes_value(choices[i].msr, derived->config1))
			return pmc_refuse(why, "its second register refuses the value; under KVM "
					       "there is no such register");
		derived->terms[0].code = choices[i].code;
		*msr = choices[i].msr;
		return PMC_ADDED;
	}
	*why = "other events hold the second register that it needs; use fewer events at once";
	return PMC_FULL;
}

enum pmc_result counters_add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			     struct pmc_slot_info *info, const char **why)
{
	struct pmc_counters *counters = &pmc->counters;
	struct derived_event derived;
	uint32_t extra_msr = 0;
	bool is_precise = event->flags & EVENT_PRECISE;

	*why = is_precise ? pebs_event(&pmc->caps, pmc->pebs.format, event, &derived)
			  : derived_find(&pmc->caps, event, &derived);
	if (!*why && event->flags & EVENT_SAMPLED && !is_precise)
		*why = check_sampling(pmc, &derived);
	if (*why)
		return PMC_UNAVAILABLE;

	enum pmc_result result = take_extra_register(pmc, &derived, is_precise, &extra_msr, why);

	if (result != PMC_ADDED)
		return result;
	slot->first = (uint8_t)counters->count;
	slot->count = (uint8_t)derived_terms(&derived);
	if (slot->first + slot->count > PMC_MAX_COUNTERS)
		return full(why);
	*why = encode_terms(pmc, slot, &derived, extra_msr);
	if (*why)
		return PMC_UNAVAILABLE;
	if (!assign_counters(&counters->list[slot->first], slot->count))
		return pmc_refuse(why,
				  "too few of the counters that it needs are free and working; "
				  "see 'bareprof list'");
	if (!assign_counters(counters->list, counters->count + slot->count))
		return full(why);
	counters->count += slot->count;
	describe_slot(pmc, slot, event, info);
	counters_program(pmc);
	return PMC_ADDED;
}
