/* Hands each call to the back ends that are in use. */
#include "arch/x86/tsc.h"
#include "drivers/pmc/backend.h"
#include "drivers/pmc/lbr_format.h"
#include "drivers/pmc/registers.h"

/* How late an NMI can arrive. AMD's are the latest, under a hypervisor. */
#define SPURIOUS_NMI_NS UINT64_C(100000000)

#define FOR_EACH_UNIT(unit)          for (unsigned(unit) = 0; (unit) < UNITS; (unit)++)
#define FOR_EACH_UNIT_BACKWARD(unit) for (unsigned(unit) = UNITS; (unit)-- > 0;)

void pmc_expect_spurious_nmi(struct pmc *pmc)
{
	pmc->spurious_nmi_expected_until = tsc_deadline(SPURIOUS_NMI_NS);
}

static void start_all(struct pmc *pmc)
{
	FOR_EACH_UNIT(unit)
		if (pmc->active[unit] && pmc->active[unit]->start)
			pmc->active[unit]->start(pmc);
}

static void stop_all(struct pmc *pmc)
{
	FOR_EACH_UNIT_BACKWARD(unit)
		if (pmc->active[unit] && pmc->active[unit]->stop)
			pmc->active[unit]->stop(pmc);
}

/*
 * NMIs can merge, so every source is asked. A source's own NMI may then arrive after it has been
 * served, which is an expected spurious NMI.
 */
static uint32_t claim_all(struct pmc *pmc, const struct trap_frame *frame)
{
	uint32_t claimed = 0;

#pragma GCC unroll 8
	FOR_EACH_UNIT_BACKWARD(unit)
		if (pmc->active[unit] && pmc->active[unit]->claim)
			claimed |= pmc->active[unit]->claim(pmc, frame);
	if (!(claimed & ~PMC_EXPECTED))
		return claimed | pmc_claim_spurious(pmc);
	if (pmc->active[UNIT_TIMER] && pmc->counters.sampled)
		pmc_expect_spurious_nmi(pmc);
	return claimed & ~PMC_EXPECTED;
}

static void release_all(struct pmc *pmc)
{
#pragma GCC unroll 8
	FOR_EACH_UNIT(unit)
		if (pmc->active[unit] && pmc->active[unit]->release)
			pmc->active[unit]->release(pmc);
}

/* An NMI inside pmc_clear may find these two no longer active. */
static void release_counters_and_lbr(struct pmc *pmc)
{
	if (pmc->working[UNIT_LBR]->release)
		pmc->working[UNIT_LBR]->release(pmc);
	pmc->working[UNIT_COUNTERS]->release(pmc);
}

static void do_nothing(struct pmc *pmc)
{
	(void)pmc;
}

/* Returns the only back end in use, ignoring unit `except`, or a stand-in for none or several. */
static const struct pmc_backend *sole_backend(const struct pmc *pmc, unsigned except)
{
	static const struct pmc_backend none = {.start = do_nothing, .stop = do_nothing};
	static const struct pmc_backend several = {.start = start_all, .stop = stop_all};
	const struct pmc_backend *backend = &none;

	FOR_EACH_UNIT(unit)
		if (pmc->active[unit] && unit != except)
			backend = backend == &none ? pmc->active[unit] : &several;
	return backend;
}

/* Lets the hot calls go straight to a back end that is alone. The LBR raises no NMI. */
static void choose_dispatch(struct pmc *pmc)
{
	const struct pmc_backend *backend = sole_backend(pmc, UNITS),
				 *source = sole_backend(pmc, UNIT_LBR);

	pmc->start = backend->start;
	pmc->stop = backend->stop;
	pmc->claim = source->claim ? source->claim : claim_all;
	pmc->release = backend->release ? backend->release : release_all;
	if (pmc->active[UNIT_LBR] && source == pmc->active[UNIT_COUNTERS])
		pmc->release = release_counters_and_lbr;
}

static enum pmc_unit unit_of(const struct pmc *pmc, const struct event *event)
{
	if (event->flags & EVENT_PRECISE && caps_amd(&pmc->caps))
		return UNIT_PRECISE;
	if (event->source == EVENT_TIMER && event->flags & EVENT_SAMPLED)
		return UNIT_TIMER;
	if (event->source == EVENT_TIMER || event->source == EVENT_TSC)
		return UNIT_TSC;
	return event->source == EVENT_UNCORE ? UNIT_UNCORE : UNIT_COUNTERS;
}

static const char *why_absent(const struct pmc *pmc, enum pmc_unit unit)
{
	if (unit == UNIT_TIMER)
		return "no HPET, PIT or RTC can raise an NMI on this machine";
	if (unit == UNIT_UNCORE)
		return "uncore events need a Nehalem or Westmere CPU, outside a hypervisor";
	return pmc->no_counters;
}

static const char *why_imprecise(const struct pmc *pmc, const struct event *event)
{
	if (event->source != EVENT_GENERIC && event->source != EVENT_RAW &&
	    event->source != EVENT_MEMORY)
		return "only the events of a core's counters can be precise";
	if (!(event->flags & EVENT_SAMPLED))
		return "it can only be sampled";
	if (pmc->working[UNIT_PRECISE])
		return NULL;
	return pmc->caps.hypervisor ? "the hypervisor offers no precise sampling; try --machine "
				      "vpmu, or --image on real hardware"
				    : "precise sampling needs working PEBS, from Haswell on, or "
				      "the IBS of a Zen";
}

static enum pmc_result add_to_unit(struct pmc *pmc, const struct event *event,
				   struct pmc_slot_info *info, const char **why)
{
	enum pmc_unit unit = unit_of(pmc, event);
	const struct pmc_backend *backend = pmc->working[unit];
	struct pmc_slot *slot = &pmc->slots[pmc->slot_count];

	if (event->flags & EVENT_PRECISE && why_imprecise(pmc, event))
		return pmc_refuse(why, why_imprecise(pmc, event));
	if (!backend)
		return pmc_refuse(why, why_absent(pmc, unit));
	*slot = (struct pmc_slot){
		.arm = backend->arm, .unit = unit, .source = event->source, .flags = event->flags};
	*info = (struct pmc_slot_info){.name = NULL};

	enum pmc_result result = backend->add(pmc, slot, event, info, why);

	if (result == PMC_ADDED) {
		pmc->slot_count++;
		pmc->active[unit] = backend;
		choose_dispatch(pmc);
	}
	return result;
}

/* A precise sample keeps its callers only with an LBR, so without one it is not the better kind. */
static enum pmc_result add_best(struct pmc *pmc, struct event *event, struct pmc_slot_info *info,
				const char **why)
{
	event->flags |= EVENT_PRECISE;
	if (pmc->working[UNIT_LBR] && add_to_unit(pmc, event, info, why) == PMC_ADDED)
		return PMC_ADDED;
	event->flags &= ~EVENT_PRECISE;
	return add_to_unit(pmc, event, info, why);
}

static enum pmc_result add_default(struct pmc *pmc, struct event *event, struct pmc_slot_info *info,
				   const char **why)
{
	event->source = EVENT_GENERIC;
	event->config = GENERIC_CYCLES;

	enum pmc_result result = add_best(pmc, event, info, why);

	if (result == PMC_UNAVAILABLE) {
		event->source = EVENT_TIMER;
		result = add_to_unit(pmc, event, info, why);
	}
	info->name = event->source == EVENT_TIMER ? "timer" : "cycles";
	return result;
}

enum pmc_result pmc_add(struct pmc *pmc, const struct event *event, struct pmc_slot_info *info,
			const char **why)
{
	if (pmc->slot_count == PMC_MAX_SLOTS) {
		*why = "there are too many events at once";
		return PMC_FULL;
	}
	if (event->source != EVENT_DEFAULT && !(event->flags & EVENT_PRECISE_IF_ABLE))
		return add_to_unit(pmc, event, info, why);

	struct event copy = *event;

	return (copy.source == EVENT_DEFAULT ? add_default : add_best)(pmc, &copy, info, why);
}

const char *pmc_add_branches(struct pmc *pmc, uint32_t filter)
{
	const struct pmc_backend *backend = pmc->working[UNIT_LBR];
	bool frozen = pmc->caps.lbr.freezes && !pmc->active[UNIT_TIMER] && !pmc->ibs.slots;
	const char *why = backend ? lbr_fit_filter(&pmc->caps, frozen, &filter) : pmc->no_lbr;

	if (!backend || why)
		return why;
	pmc->lbr.filter = filter;
	backend->set_filter(pmc);
	backend->forget(pmc);
	pmc->active[UNIT_LBR] = backend;
	choose_dispatch(pmc);
	return NULL;
}

void pmc_clear(struct pmc *pmc)
{
	FOR_EACH_UNIT_BACKWARD(unit) {
		const struct pmc_backend *backend = pmc->active[unit];

		pmc->active[unit] = NULL;
		choose_dispatch(pmc);
		compiler_barrier();
		if (backend && backend->clear)
			backend->clear(pmc);
	}
	pmc->slot_count = 0;
}

uint64_t pmc_take(struct pmc *pmc, unsigned slot)
{
	return pmc->active[pmc->slots[slot].unit]->take(pmc, &pmc->slots[slot]);
}

int64_t pmc_remaining(struct pmc *pmc, unsigned slot)
{
	return pmc->active[pmc->slots[slot].unit]->remaining(pmc, &pmc->slots[slot]);
}

void pmc_forget_branches(struct pmc *pmc)
{
	if (pmc->active[UNIT_LBR])
		pmc->active[UNIT_LBR]->forget(pmc);
}

unsigned pmc_branches(struct pmc *pmc, struct branch *branches)
{
	const struct pmc_backend *backend = pmc->active[UNIT_LBR];
	unsigned count = backend ? backend->read(pmc, branches, pmc->caps.lbr.depth) : 0, kept = 0;
	uint32_t filter = pmc->lbr.filter;

	if (filter & BRANCHES_USER &&
	    (filter & BRANCHES_KERNEL || lbr_all_user(branches, count, true)))
		return count;
	for (unsigned i = 0; i < count; i++)
		if (lbr_keep(&pmc->caps.lbr, filter, &branches[i]))
			branches[kept++] = branches[i];
	return kept;
}

struct pmc_conditions pmc_conditions(const struct pmc *pmc)
{
	return (struct pmc_conditions){
		.actual_cycles = pmc->has_aperf ? rdmsr(IA32_APERF) : 0,
		.reference_cycles = pmc->has_aperf ? rdmsr(IA32_MPERF) : 0,
		.smis = pmc->has_smi_count ? rdmsr(MSR_SMI_COUNT) : UINT64_MAX,
	};
}
