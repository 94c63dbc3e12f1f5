/* What PEBS and IBS have in common: when a record is due. */
#include "tools/vpmu/pmu/internal.h"

bool event_is_miss(enum event event)
{
	return event >= EVENT_L1D_MISSES && event <= EVENT_SLOW_LOADS && event != EVENT_FETCH_WALKS;
}

bool event_follows_instruction(enum event event)
{
	return event == EVENT_BRANCHES || event == EVENT_TAKEN_BRANCHES || event == EVENT_LOADS ||
	       event == EVENT_STORES || event == EVENT_MISPREDICTS;
}

void precise_overflow(struct pmu *pmu, uint64_t counter)
{
	struct precise *precise = &pmu->precise;
	enum event event = pmu->counters[counter].event;

	if (event_follows_instruction(event) &&
	    !(event == EVENT_MISPREDICTS && precise->is_stopped))
		precise->due |= BIT(counter);
	else
		precise->armed |= BIT(counter);
}

uint64_t precise_waiting(const struct pmu *pmu, enum ring ring)
{
	uint64_t waiting = 0;

	FOR_EACH_BIT(i, pmu->precise.armed & pmu->running)
		if (pmu->counters[i].rings[ring])
			waiting |= BIT(i);
	return waiting;
}

void precise_disarm(struct pmu *pmu, uint64_t counters)
{
	pmu->precise.armed &= ~counters;
	pmu->precise.due &= ~counters;
}

void precise_record(struct pmu *pmu, unsigned counter, const struct retirement *retirement,
		    linear_memory_fn *memory)
{
	struct retirement seen = *retirement;
	struct access access;

	if (pmu->processor->fault == FAULT_IMPRECISE_IP)
		seen.instruction = seen.next;
	if (pmu->processor->fault == FAULT_WRONG_ADDRESS && seen.access) {
		access = *seen.access;
		access.address = align_down(access.address, LINE_SIZE);
		seen.access = &access;
	}
	precise_disarm(pmu, BIT(counter));
	if (counter == IBS_COUNTER)
		ibs_record(pmu, &seen);
	else
		pebs_record(pmu, counter, &seen, memory);
}

enum source precise_source(const struct access *access)
{
	bool prefetched = access->foreseen && access->source != SOURCE_OTHER_CPU;

	return prefetched ? SOURCE_L2 : access->source;
}
