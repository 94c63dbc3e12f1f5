/* The time-stamp counter, which counts `tsc` in ticks and `timer` in nanoseconds. */
#include "arch/x86/tsc.h"

#include "drivers/pmc/backend.h"

static uint64_t total(const struct pmc *pmc, const struct pmc_slot *slot)
{
	return slot->source == EVENT_TIMER ? tsc_to_ns(pmc->tsc_total) : pmc->tsc_total;
}

static enum pmc_result add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			   struct pmc_slot_info *info, const char **why)
{
	if (event->flags & EVENT_SAMPLED)
		return pmc_refuse(why, "the time-stamp counter cannot interrupt; sample 'timer'");
	if (!(event->flags & EVENT_USER && event->flags & EVENT_KERNEL))
		return pmc_refuse(why, "time cannot be counted for one ring; leave out :u and :k");
	slot->last = total(pmc, slot);
	info->class = event->source == EVENT_TSC ? PMCLOG_CLASS_TSC : PMCLOG_CLASS_SOFT;
	return PMC_ADDED;
}

static void start(struct pmc *pmc)
{
	pmc->tsc_started = rdtsc();
}

static void stop(struct pmc *pmc)
{
	if (pmc->tsc_started)
		pmc->tsc_total += rdtsc() - pmc->tsc_started;
	pmc->tsc_started = 0;
}

static uint64_t take(struct pmc *pmc, struct pmc_slot *slot)
{
	uint64_t before = slot->last;

	slot->last = total(pmc, slot);
	return slot->last - before;
}

const struct pmc_backend tsc_backend = {.add = add, .start = start, .stop = stop, .take = take};
