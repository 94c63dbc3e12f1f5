/*
 * The uncore of Nehalem and Westmere: eight programmable counters and a fixed one, for counting
 * only. A package has one set. It runs while any of its CPUs is started, and a take empties it for
 * them all, so that nothing is counted twice. Every CPU adds the same events in the same order.
 */
#include "drivers/pmc/backend.h"
#include "drivers/pmc/derived.h"
#include "drivers/pmc/registers.h"

#define UNCORE_GLOBAL_CTRL    0x391
#define UNCORE_FIXED_CTR0     0x394
#define UNCORE_FIXED_CTR_CTRL 0x395
#define UNCORE_PMC0           0x3b0
#define UNCORE_PERFEVTSEL0    0x3c0

#define UNCORE_FIXED_ENABLE BIT(0)
#define UNCORE_COUNTERS     8
#define UNCORE_FIXED        UNCORE_COUNTERS /* its place in `last` */
#define UNCORE_MASK         (BIT(48) - 1)
#define UNCORE_SELECT_BITS \
	(SELECT_EVENT | SELECT_UMASK | SELECT_EDGE | SELECT_INV | SELECT_CMASK(0xff))

/* These CPUs go in machines of one or two sockets. */
static struct package {
	atomic_flag lock; /* guards the rest */
	uint32_t started;
	uint64_t enabled;
	uint64_t last[UNCORE_COUNTERS + 1];
} packages[2];

static struct package *lock_package(const struct pmc *pmc)
{
	struct package *package = &packages[pmc->caps.package % COUNT_OF(packages)];

	while (atomic_flag_test_and_set(&package->lock))
		spin_pause();
	return package;
}

static uint32_t count_msr(unsigned number)
{
	return number == UNCORE_FIXED ? UNCORE_FIXED_CTR0 : UNCORE_PMC0 + number;
}

/* If counters are already enabled, the firmware is using the uncore, so it is left alone. */
static bool probe(struct pmc *pmc)
{
	uint64_t control, seen = 0;

	if (!pmc->caps.has_uncore || !rdmsr_checked(UNCORE_GLOBAL_CTRL, &control) || control)
		return false;
	wrmsr_checked(UNCORE_FIXED_CTR0, 0);
	wrmsr_checked(UNCORE_FIXED_CTR_CTRL, UNCORE_FIXED_ENABLE);
	wrmsr_checked(UNCORE_GLOBAL_CTRL, FIXED(0));
	wrmsr_checked(UNCORE_GLOBAL_CTRL, 0);
	rdmsr_checked(UNCORE_FIXED_CTR0, &seen);
	return seen;
}

static unsigned slots_before(const struct pmc *pmc, bool fixed)
{
	unsigned count = 0;

	for (unsigned i = 0; i < pmc->slot_count; i++)
		count += pmc->slots[i].unit == UNIT_UNCORE &&
			 (pmc->slots[i].first == UNCORE_FIXED) == fixed;
	return count;
}

static void program(const struct pmc *pmc, unsigned number, uint64_t code)
{
	struct package *package = lock_package(pmc);

	if (number != UNCORE_FIXED)
		wrmsr(UNCORE_PERFEVTSEL0 + number, code | SELECT_EN);
	package->enabled |= number == UNCORE_FIXED ? FIXED(0) : BIT(number);
	package->last[number] = rdmsr(count_msr(number));
	atomic_flag_clear(&package->lock);
}

static enum pmc_result add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			   struct pmc_slot_info *info, const char **why)
{
	struct event_code code;

	if (event->flags & EVENT_SAMPLED)
		return pmc_refuse(why, "uncore events can only be counted");
	if (!(event->flags & EVENT_USER && event->flags & EVENT_KERNEL))
		return pmc_refuse(why, "the uncore knows no rings; leave out :u and :k");
	if (!derived_code(&pmc->caps, event, &code) || code.config & ~UNCORE_SELECT_BITS)
		return pmc_refuse(why, "this CPU's uncore has no such event; see 'bareprof list'");

	bool fixed = code.config == UNCORE_CYCLES;
	unsigned taken = slots_before(pmc, fixed);

	if (taken == (fixed ? 1 : UNCORE_COUNTERS)) {
		*why = "no uncore counter is left; use fewer events at once";
		return PMC_FULL;
	}
	slot->first = (uint8_t)(fixed ? UNCORE_FIXED : taken);
	program(pmc, slot->first, code.config);
	info->class = fixed ? PMCLOG_CLASS_UNCORE_FIXED : PMCLOG_CLASS_UNCORE;
	return PMC_ADDED;
}

static void clear(struct pmc *pmc)
{
	struct package *package = lock_package(pmc);

	package->enabled = 0;
	atomic_flag_clear(&package->lock);
}

static void set_started(struct pmc *pmc, bool started)
{
	struct package *package = lock_package(pmc);

	package->started += (uint32_t)(started - pmc->uncore_started);
	pmc->uncore_started = started;
	wrmsr(UNCORE_GLOBAL_CTRL, package->started ? package->enabled : 0);
	atomic_flag_clear(&package->lock);
}

static void start(struct pmc *pmc)
{
	set_started(pmc, true);
}

static void stop(struct pmc *pmc)
{
	set_started(pmc, false);
}

static uint64_t take(struct pmc *pmc, struct pmc_slot *slot)
{
	struct package *package = lock_package(pmc);
	uint64_t value = rdmsr(count_msr(slot->first));
	uint64_t events = (value - package->last[slot->first]) & UNCORE_MASK;

	package->last[slot->first] = value;
	atomic_flag_clear(&package->lock);
	return events;
}

const struct pmc_backend uncore_backend = {
	.probe = probe,
	.add = add,
	.clear = clear,
	.start = start,
	.stop = stop,
	.take = take,
};
