/* Counting, overflow and the PMI, which are alike on every model. */
#include "tools/vpmu/pmu/internal.h"

#define LVT_MASKED            (1U << 16)
#define LATE_PMI_SKID         100000
#define WRONG_WIDTH_BY        8
#define UNEVEN_PMI_SKID       30000
#define UNEVEN_PMI_EVERY      4
#define MASKED_OVERFLOW_AFTER 50 /* overflows */
#define COSTLY_NMI_EVENTS     3000

static const struct family_operations *const families[] = {
	[FAMILY_INTEL] = &intel_operations,
	[FAMILY_NETBURST] = &netburst_operations,
	[FAMILY_AMD] = &amd_operations,
};

/* The ideal core has one slot in each cycle, and retires an instruction in every one. */
static enum event ideal_event(enum event event)
{
	if (event == EVENT_CYCLES || event == EVENT_SLOTS || event == EVENT_RETIRING_SLOTS)
		return EVENT_INSTRUCTIONS;
	return event < ARCHITECTURAL_EVENTS ? event : EVENT_NONE;
}

static void configure(struct pmu *pmu)
{
	uint64_t enabled = families[pmu->model->family]->configure(pmu);

	if (pmu->processor->fault == FAULT_DEAD_COUNTERS || (pmu->status & STATUS_COUNTERS_FROZEN))
		enabled = 0;
	pmu->running = 0;
	FOR_EACH_BIT(i, enabled) {
		if (!pmu->processor->modelled)
			pmu->counters[i].event = ideal_event(pmu->counters[i].event);
		if (pmu->counters[i].event != EVENT_NONE)
			pmu->running |= BIT(i);
	}
	lbr_configure(pmu);
}

void pmu_reset(struct pmu *pmu, struct processor *processor, unsigned cpu_index)
{
	const struct model *model = &processor->model;
	const struct core *core = &model->cores[model->cores[1].type ? cpu_index % 2 : 0];
	unsigned width =
		model->width - (processor->fault == FAULT_WRONG_WIDTH ? WRONG_WIDTH_BY : 0);

	*pmu = (struct pmu){
		.processor = processor,
		.model = model,
		.core = core,
		.model_bit = 1U << model_number(model),
		.value_mask = BIT(width) - 1,
		.global_control = core->general,
		.misc_enable = BIT(0), /* fast strings */
		.lbr.depth = model->stack.depth,
	};
	for (size_t i = 0; i < EXTENDED_LVTS; i++)
		pmu->precise.extended_lvts[i] = LVT_MASKED;
	power_reset(pmu);
	configure(pmu);
}

void pmu_set_in_guest(struct pmu *pmu, bool in_guest)
{
	pmu->in_guest = in_guest;
	configure(pmu);
}

void counter_configure(struct counter *counter, enum event event)
{
	uint8_t threshold = (uint8_t)(counter->select >> 24);
	bool inverted = threshold && (counter->select & SELECT_INVERT);

	/* No event is taken to happen twice in a cycle. A cycle without an operation is a stall. */
	if (threshold > 1)
		event = inverted ? EVENT_CYCLES : EVENT_NONE;
	else if (inverted && event == EVENT_ISSUED_SLOTS)
		event = EVENT_FRONT_END_CYCLES;
	else if (inverted)
		event = event == EVENT_RETIRING_SLOTS ? EVENT_BACK_END_CYCLES : EVENT_NONE;
	if (!(counter->select & SELECT_ENABLE) || (counter->select & SELECT_EDGE))
		event = EVENT_NONE;
	counter->event = event;
	counter->rings[RING_KERNEL] = counter->select & SELECT_KERNEL;
	counter->rings[RING_USER] = counter->select & SELECT_USER;
	counter->interrupts = counter->select & SELECT_INTERRUPT;
}

/* QEMU accepts any MSR. These belong to some PMU, so they must fault on a model without them. */
static bool is_pmu_register(uint32_t msr)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = {
		{0x40, 0x47},
		{0x60, 0x67},
		{0xc1, 0xca},
		{0x186, 0x18f},
		{0x1a6, 0x1a7},
		{0x1c8, 0x1c9},
		{0x1d7, 0x1e0},
		{0x300, 0x3f7},
		{0x4c1, 0x4ca},
		{0x600, 0x600},
		{0x680, 0x69f},
		{0x6c0, 0x6df},
		{0xdc0, 0xddf},
		{0x1200, 0x121f},
		{0x14ce, 0x14cf},
		{0x1500, 0x151f},
		{0x1600, 0x161f},
		{0x1900, 0x19ff},
		{0xc000010e, 0xc000010f},
		{0xc0000300, 0xc0000303},
		{0xc0010000, 0xc0010007},
		{0xc0010200, 0xc001020b},
		{0xc0010230, 0xc001025f},
		{0xc0010300, 0xc001031f},
		{0xc0011030, 0xc001103d},
	};

	for (size_t i = 0; i < COUNT_OF(ranges); i++)
		if (msr >= ranges[i].first && msr <= ranges[i].last)
			return true;
	return false;
}

/* Says that there are counters, no branch trace store, and whether there is PEBS. */
static enum outcome access_misc_enable(struct pmu *pmu, struct msr_access *access)
{
	const uint64_t read_only = BIT(7) | BIT(11) | BIT(12);

	access_lenient(access, &pmu->misc_enable, ~read_only);
	access->value |= read_only & ~(pmu->model->pebs_format ? BIT(12) : 0);
	return ACCESS_DONE;
}

static enum outcome access_register(struct pmu *pmu, struct msr_access *access)
{
	const struct inert_register *inert = pmu->model->inert;
	enum outcome outcome = lbr_access(pmu, access);

	if (outcome == ACCESS_UNCLAIMED)
		outcome = families[pmu->model->family]->access(pmu, access);
	if (outcome != ACCESS_UNCLAIMED)
		return outcome;
	for (size_t i = 0; inert && inert[i].msr; i++)
		if (access->msr == inert[i].msr)
			return access_strict(access, &pmu->inert[i], inert[i].writable);
	return ACCESS_FAULT;
}

static uint64_t skid(const struct pmu *pmu)
{
	const struct processor *processor = pmu->processor;

	if (processor->fault == FAULT_UNEVEN_PMI && pmu->overflows % UNEVEN_PMI_EVERY == 0)
		return UNEVEN_PMI_SKID;
	return processor->fault == FAULT_LATE_PMI ? LATE_PMI_SKID : processor->skid;
}

void pmu_request_interrupt(struct pmu *pmu, bool *cause)
{
	pmu->overflows++;
	if (pmu->processor->fault == FAULT_LOST_PMI)
		return;
	if (!pmu->pmi_pending)
		pmu->pmi_delay = skid(pmu);
	pmu->pmi_pending = *cause = true;
}

static void overflow(struct pmu *pmu, uint64_t index)
{
	if (index != IBS_COUNTER)
		pmu->status |= BIT(index);
	if (pmu->precise.counters & BIT(index))
		precise_overflow(pmu, index);
	else if (pmu->counters[index].interrupts && !(pmu->muted & BIT(index)))
		pmu_request_interrupt(pmu, &pmu->precise.counter_interrupts);
}

static void advance(struct pmu *pmu, uint64_t index, uint64_t events)
{
	struct counter *counter = &pmu->counters[index];

	counter->value += events;
	if (counter->value > pmu->value_mask)
		overflow(pmu, index);
	counter->value &= pmu->value_mask;
}

/* Two of the injected faults add events as the counters restart, as an SMI or a hypervisor can. */
static void restart(struct pmu *pmu)
{
	enum fault fault = pmu->processor->fault;

	pmu->awaits_restart = false;
	FOR_EACH_BIT(i, pmu->running) {
		if (fault == FAULT_COSTLY_NMI)
			advance(pmu, i, COSTLY_NMI_EVENTS);
		else if (fault == FAULT_MASKED_OVERFLOW && pmu->overflows == MASKED_OVERFLOW_AFTER)
			advance(pmu, i, pmu->value_mask - pmu->counters[i].value + 1);
	}
}

/* The running counters whose top bit is clear. Writing a new period to one restarts it too. */
static uint64_t overflowed_counters(const struct pmu *pmu)
{
	uint64_t counters = 0;

	FOR_EACH_BIT(i, pmu->awaits_restart ? pmu->running : 0)
		counters |= pmu->counters[i].value <= pmu->value_mask / 2 ? BIT(i) : 0;
	return counters;
}

enum outcome pmu_access(struct pmu *pmu, struct msr_access *access)
{
	if (access->msr == MSR_MISC_ENABLE && pmu->model->family != FAMILY_AMD)
		return access_misc_enable(pmu, access);
	if (!is_pmu_register(access->msr))
		return power_access(pmu, access);

	uint64_t waiting = overflowed_counters(pmu);
	bool was_running = pmu->running;
	enum outcome outcome = access_register(pmu, access);
	if (access->write)
		configure(pmu);
	uint64_t rearmed = waiting & pmu->running & ~overflowed_counters(pmu);
	if (pmu->processor->fault == FAULT_IGNORED_REARM)
		pmu->muted = (pmu->muted | rearmed) & pmu->running;
	if (pmu->awaits_restart && pmu->running && (!was_running || rearmed))
		restart(pmu);
	return outcome;
}

bool pmu_rdpmc(const struct pmu *pmu, uint32_t index, uint64_t *value)
{
	return families[pmu->model->family]->rdpmc(pmu, index, value);
}

static void count_top_down(struct pmu *pmu, enum ring ring, const uint64_t events[EVENT_NONE])
{
	if (!(pmu->running & BIT(FIRST_FIXED + FIXED_SLOTS)) ||
	    !pmu->counters[FIRST_FIXED + FIXED_SLOTS].rings[ring])
		return;
	for (size_t share = 0; share < TOP_DOWN_SHARES; share++)
		pmu->top_down[share] += events[EVENT_RETIRING_SLOTS + share];
}

void pmu_count(struct pmu *pmu, enum ring ring, const uint64_t events[EVENT_NONE])
{
	bool modelled = pmu->processor->modelled;

	if (modelled)
		count_top_down(pmu, ring, events);
	if (pmu->precise.armed && events[EVENT_INSTRUCTIONS])
		pmu->precise.due |= precise_waiting(pmu, ring);
	pmu->pmi_delay -= min_u64(pmu->pmi_delay, events[EVENT_INSTRUCTIONS]);
	FOR_EACH_BIT(i, pmu->running)
		if (pmu->counters[i].rings[ring])
			advance(pmu, i, events[pmu->counters[i].event]);
	power_count(&pmu->power, events[EVENT_INSTRUCTIONS]);
	if (has_trait(pmu, TRAIT_UNCORE) && pmu->processor->fault != FAULT_DEAD_COUNTERS)
		uncore_count(&pmu->processor->uncore,
			     events[modelled ? EVENT_CYCLES : EVENT_INSTRUCTIONS]);
}

void pmu_room(const struct pmu *pmu, enum ring ring, int64_t room[EVENT_NONE])
{
	for (size_t event = 0; event < EVENT_NONE; event++)
		room[event] = ROOM_UNLIMITED;
	if (pmu->pmi_pending)
		room[EVENT_INSTRUCTIONS] = (int64_t)pmu->pmi_delay;
	FOR_EACH_BIT(i, pmu->running) {
		const struct counter *counter = &pmu->counters[i];
		int64_t until_overflow = (int64_t)(pmu->value_mask - counter->value + 1);

		if ((counter->interrupts || pmu->precise.counters & BIT(i)) &&
		    counter->rings[ring] && until_overflow < room[counter->event])
			room[counter->event] = until_overflow;
	}
	if (pmu->precise.due || (room[EVENT_INSTRUCTIONS] && precise_waiting(pmu, ring)))
		room[EVENT_INSTRUCTIONS] = !pmu->precise.due;
}

/* Before Intel's version 4, freezing clears the enable bits instead of setting status bits. */
static void freeze(struct pmu *pmu)
{
	bool by_status = pmu->model->family == FAMILY_AMD || pmu->model->version >= 4;

	if (pmu->debug_control & DEBUGCTL_FREEZE_LBRS) {
		if (by_status)
			pmu->status |= STATUS_LBRS_FROZEN;
		else
			pmu->debug_control &= ~DEBUGCTL_LBR;
	}
	if (pmu->debug_control & DEBUGCTL_FREEZE_PERFMON) {
		if (by_status)
			pmu->status |= STATUS_COUNTERS_FROZEN;
		else
			pmu->global_control = 0;
	}
	configure(pmu);
}

uint32_t pmu_take_ibs_interrupt(struct pmu *pmu)
{
	struct precise *precise = &pmu->precise;
	uint32_t lvt = precise->ibs_interrupts ? precise->extended_lvts[IBS_LVT_OFFSET] : 0;

	precise->ibs_interrupts = false;
	pmu->pmi_pending = precise->counter_interrupts;
	return lvt & LVT_MASKED ? 0 : lvt;
}

bool pmu_take_pmi(struct pmu *pmu, uint32_t *lvt)
{
	pmu->pmi_pending = pmu->precise.counter_interrupts = false;
	pmu->awaits_restart = true;
	freeze(pmu);
	if (*lvt & LVT_MASKED)
		return false;
	if (pmu->model->family != FAMILY_AMD && pmu->processor->fault != FAULT_NO_AUTO_MASK)
		*lvt |= LVT_MASKED;
	return true;
}

uint64_t pmu_counted_events(const struct pmu *pmu)
{
	uint64_t events = 0;

	FOR_EACH_BIT(i, pmu->running)
		events |= BIT(pmu->counters[i].event);
	return events;
}

unsigned pmu_watched_branches(const struct pmu *pmu, enum ring ring)
{
	const struct lbr *lbr = &pmu->lbr;

	if (lbr->keeps_pair || pmu_steps_on_branches(pmu) ||
	    pmu_counted_events(pmu) & BIT(EVENT_TAKEN_BRANCHES))
		return ALL_BRANCHES;
	/* Only a far branch can end in the other ring. */
	return lbr->admitted[ring] | (lbr->admitted[!ring] & 1U << BRANCH_FAR);
}

bool pmu_steps_on_branches(const struct pmu *pmu)
{
	return pmu->debug_control & DEBUGCTL_BTF;
}

void pmu_debug_exception(struct pmu *pmu)
{
	lbr_debug_exception(pmu);
	configure(pmu);
}
