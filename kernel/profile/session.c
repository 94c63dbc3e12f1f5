/* Finds a set of the plan's events that fits the counters, and logs what was set up. */
#include <string.h>

#include "arch/x86/tsc.h"
#include "kernel/core/cpu.h"
#include "kernel/link/print.h"
#include "kernel/profile/log.h"
#include "kernel/profile/session.h"

#define FIRST_EVENT_NUMBER  0x20000 /* FreeBSD assigns these at run time too */
#define UNKNOWN_RATE_PERIOD 1000

struct session session;

/* The result of trying to set up a set of events on one CPU. */
struct attempt {
	uint32_t wanted, placed, unavailable;
	const char *why[PLAN_MAX_EVENTS], *why_no_branches;
	struct pmc_slot_info info[PLAN_MAX_EVENTS];
};

static uint32_t logged_events;

bool session_covers(const struct cpu *cpu)
{
	return session.plan->measured_cpus[cpu->index / 64] & BIT(cpu->index % 64);
}

static uint64_t wanted_period(const struct event *event, const struct pmc_slot_info *info)
{
	if (event->period)
		return event->period;
	if (info->events_per_second)
		return info->events_per_second / max_u64(event->frequency, 1);
	return event->source == EVENT_SOFTWARE ? 1 : UNKNOWN_RATE_PERIOD;
}

static void start_sampler(struct cpu *cpu, unsigned index, const struct pmc_slot_info *info)
{
	const struct event *event = &session.events[index];
	struct sampler *sampler = &meter_of(cpu)->samplers[index];

	*sampler =
		(struct sampler){.flags = cpu->index << PMCLOG_CHAIN_CPU_SHIFT | PMCLOG_CHAIN_USER};
	period_start(&sampler->period, wanted_period(event, info), info->min_period,
		     info->max_period,
		     session.plan->seed + cpu->index * PLAN_MAX_EVENTS + index + 1);
	if (!event->period && !info->events_per_second) {
		sampler->period.ticks_per_sample = tsc_hz() / max_u64(event->frequency, 1);
		sampler->period.tuned_at = rdtsc();
	}
	sampler->remaining = period_first(&sampler->period);
}

static enum pmc_result add_event(struct cpu *cpu, unsigned index, struct attempt *attempt)
{
	const struct event *event = &session.events[index];
	struct meter *meter = meter_of(cpu);
	unsigned slot = (unsigned)__builtin_ctz(~(meter->counting_slots | meter->sampling_slots));

	if (event->source == EVENT_SOFTWARE) {
		attempt->info[index] = (struct pmc_slot_info){
			.class = PMCLOG_CLASS_SOFT, .min_period = 1, .max_period = PERIOD_MAX};
		return PMC_ADDED;
	}
	enum pmc_result result =
		pmc_add(&cpu->pmc, event, &attempt->info[index], &attempt->why[index]);

	if (result != PMC_ADDED)
		return result;
	*(event->flags & EVENT_SAMPLED ? &meter->sampling_slots : &meter->counting_slots) |=
		1U << slot;
	meter->slot_events[slot] = (uint8_t)index;
	meter->slot_samplers[slot] = &meter->samplers[index];
	return PMC_ADDED;
}

/* The chains of precise samples need every branch of the program. See rewind.h. */
static bool keep_history(struct cpu *cpu)
{
	const uint32_t all = BRANCHES_USER | BRANCHES_ANY_TYPE;
	const struct plan *plan = session.plan;
	bool is_needed = false;

	FOR_EACH_BIT(slot, meter_of(cpu)->sampling_slots)
		is_needed |= pmc_is_precise(&cpu->pmc, (unsigned)slot);
	if (!is_needed || plan->flags & PLAN_NO_CHAINS)
		return false;
	if (plan->branches)
		return meter_of(cpu)->has_branches && (plan->branches & all) == all;
	return !pmc_add_branches(&cpu->pmc, all);
}

static void try_events(void *argument)
{
	struct attempt *attempt = argument;
	struct cpu *cpu = this_cpu();

	meter_of(cpu)->counting_slots = meter_of(cpu)->sampling_slots = 0;
	attempt->placed = attempt->unavailable = 0;
	pmc_clear(&cpu->pmc);
	FOR_EACH_BIT(index, attempt->wanted) {
		enum pmc_result result = add_event(cpu, (unsigned)index, attempt);

		if (result == PMC_ADDED)
			attempt->placed |= 1U << index;
		else if (result == PMC_UNAVAILABLE || !attempt->placed)
			attempt->unavailable |= 1U << index;
		if (result == PMC_ADDED && session.events[index].flags & EVENT_SAMPLED)
			start_sampler(cpu, (unsigned)index, &attempt->info[index]);
	}
	attempt->why_no_branches =
		session.plan->branches ? pmc_add_branches(&cpu->pmc, session.plan->branches) : NULL;
	meter_of(cpu)->has_branches = session.plan->branches && !attempt->why_no_branches;
	meter_of(cpu)->has_history = keep_history(cpu);
	meter_of(cpu)->events = attempt->placed;
}

static bool must_fit(const struct cpu *cpu)
{
	return session.is_system_wide ? session_covers(cpu) : cpu->index == session.plan->first_cpu;
}

static bool is_usable(const struct attempt *attempt)
{
	FOR_EACH_BIT(index, attempt->wanted & ~attempt->placed) {
		const struct event *event = &session.events[index];
		bool is_unavailable = attempt->unavailable & BIT(index);

		if (is_unavailable ? !(event->flags & EVENT_OPTIONAL)
				   : session.plan->command != PLAN_STAT) {
			notice("cannot measure %s: %s", event->name, attempt->why[index]);
			return false;
		}
	}
	if (attempt->why_no_branches)
		notice("cannot record branches: %s", attempt->why_no_branches);
	return !attempt->why_no_branches;
}

/* Narrows the wanted set until it fits every CPU that must measure. `chosen` gets the result. */
static bool agree(struct attempt *chosen, uint32_t *pending)
{
	static struct attempt attempt;
	uint32_t before;

	attempt.wanted = *pending;
	do {
		before = attempt.wanted;
		FOR_EACH_CPU(cpu) {
			cpu_call(cpu, try_events, &attempt);
			if (!must_fit(cpu))
				continue;
			if (!is_usable(&attempt))
				return false;
			*pending &= ~attempt.unavailable;
			attempt.wanted = attempt.placed;
			*chosen = attempt;
		}
	} while (attempt.wanted != before);
	return true;
}

static uint32_t allocation_flags(const struct event *event)
{
	uint32_t plan_flags = session.plan->flags, flags = 0;

	if (!session.is_system_wide && !(plan_flags & PLAN_NO_INHERIT))
		flags |= PMCLOG_F_DESCENDANTS;
	if (event->flags & EVENT_SAMPLED)
		return session.takes_chains ? flags | PMCLOG_F_CALLCHAIN | PMCLOG_F_USER_CHAIN
					    : flags;
	return flags | (plan_flags & PLAN_LOG_EXITS ? PMCLOG_F_LOG_EXIT : 0) |
	       (session.logs_switches ? PMCLOG_F_LOG_SWITCH : 0);
}

static void log_event(unsigned index, const struct pmc_slot_info *info)
{
	const struct event *event = &session.events[index];
	bool is_sampled = event->flags & EVENT_SAMPLED;
	enum pmclog_mode mode =
		(session.is_system_wide ? PMCLOG_SYSTEM_SAMPLING : PMCLOG_PROCESS_SAMPLING) +
		!is_sampled;
	struct period period;
	struct pmclog_allocate_named record = {
		.id = pmclog_id(mode, info->class, (uint8_t)index),
		.event = FIRST_EVENT_NUMBER + index,
		.flags = allocation_flags(event),
		.period = is_sampled ? period_start(&period, wanted_period(event, info),
						    info->min_period, info->max_period, 0)
				     : 0,
	};

	format(record.name, sizeof(record.name), "%s",
	       event->source == EVENT_DEFAULT ? info->name : event->name);
	if (is_sampled && (event->period || info->events_per_second) &&
	    record.period != wanted_period(event, info))
		notice("the period of %s is limited to %lu, since %lu is too %s", record.name,
		       record.period, wanted_period(event, info),
		       record.period > wanted_period(event, info) ? "short for the handler"
								  : "long for the counter");
	session.ids[index] = record.id;
	log_record(&record.header, PMCLOG_PMCALLOCATEDYN, sizeof(record));
	FOR_EACH_CPU(cpu)
		meter_of(cpu)->samplers[index].logged_period = record.period;
}

static void sort_event(unsigned index)
{
	const struct event *event = &session.events[index];
	uint32_t bit = 1U << index;

	*(event->flags & EVENT_SAMPLED ? &session.sampled_events : &session.counted_events) |= bit;
	FOR_EACH_CPU(cpu)
		meter_of(cpu)->samplers[index].id = session.ids[index];
	if (event->source != EVENT_SOFTWARE)
		return;
	if (event->config >= SOFTWARE_EVENT_COUNT) {
		session.user_events |= bit;
		return;
	}
	software_listeners[event->config] |= bit;
	session.software_events |= bit & session.counted_events;
}

bool session_place(const struct plan *plan, uint32_t *pending)
{
	static struct attempt chosen;

	session.plan = plan;
	session.events = plan_at(plan, plan->events);
	session.is_system_wide = plan->flags & PLAN_SYSTEM_WIDE;
	session.logs_switches = plan->flags & PLAN_LOG_SWITCHES;
	if (!agree(&chosen, pending))
		return false;
	*pending &= ~chosen.placed;
	session.placed_events = chosen.placed;
	session.sampled_events = session.counted_events = session.software_events =
		session.user_events = 0;
	session.takes_chains = plan->command == PLAN_RECORD && !(plan->flags & PLAN_NO_CHAINS);
	FOR_EACH_CPU(cpu)
		cpu->takes_tasks = session.is_system_wide || meter_of(cpu)->events == chosen.placed;
	software_handler = software_deliver;
	memset(software_listeners, 0, sizeof(software_listeners));
	FOR_EACH_BIT(index, chosen.placed) {
		if (!(logged_events & BIT(index)))
			log_event((unsigned)index, &chosen.info[index]);
		sort_event((unsigned)index);
	}
	logged_events |= chosen.placed;
	return true;
}
