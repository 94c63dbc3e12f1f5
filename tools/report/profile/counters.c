/* Which event each PMC id counts, and the period in force on each CPU. */
#include <string.h>

#include "tools/report/profile/state.h"

#define EVENT_IS_INDEX 0x200U /* into a table that only FreeBSD's reader has */

static uint32_t event_find(struct profile *profile, const char *name)
{
	uint32_t index = intern(&profile->state->event_keys, &name, sizeof(name));

	if (index == arrlenu(profile->events))
		arrput(profile->events, (struct sampled_event){.name = name});
	return index;
}

static const char *name_of_number(const struct pmclog_allocate *record)
{
	static const struct {
		uint32_t number;
		const char *name;
	} fixed[] = {{0x1000, "tsc"},
		     {0x10000, "instructions"},
		     {0x10001, "cycles"},
		     {0x10002, "ref-cycles"}};

	for (size_t i = 0; i < COUNT_OF(fixed); i++)
		if (fixed[i].number == record->event && !(record->flags & EVENT_IS_INDEX))
			return intern_text(fixed[i].name);
	return intern_format("event-%#x", record->event);
}

/*
 * A counter on a new CPU inherits what was declared for all CPUs. An id that was never declared
 * becomes an event of its own.
 */
uint32_t counter_find(struct profile *profile, uint32_t id, uint32_t cpu)
{
	struct profile_state *state = profile->state;
	uint32_t all = cpu == NOTE_ALL ? NO_INDEX : counter_find(profile, id, NOTE_ALL);
	uint32_t key[] = {id, cpu}, index = intern(&state->counter_keys, key, sizeof(key));
	struct logged_counter counter = {.id = id, .event = NO_INDEX, .period = 1};

	if (all != NO_INDEX && state->counters[all].event == NO_INDEX)
		state->counters[all].event = event_find(profile, intern_format("pmc-%#x", id));
	if (all != NO_INDEX)
		counter = state->counters[all];
	if (index == arrlenu(state->counters))
		arrput(state->counters, counter);
	return index;
}

void counter_declare(struct profile *profile, const struct pmclog_header *record)
{
	const struct pmclog_allocate *allocation = (const void *)record;
	uint64_t period = record_period(record);
	uint32_t event = event_find(profile, record->type == PMCLOG_PMCALLOCATE
						     ? name_of_number(allocation)
						     : record_event_name((const void *)record));

	counter_find(profile, allocation->id, NOTE_ALL);
	ARRAY_FOREACH(counter, profile->state->counters)
		if (counter->id == allocation->id)
			*counter = (struct logged_counter){counter->id, event, period ?: 1};
	profile->events[event].has_period |= period > 0;
	profile->generation++;
}

void counter_set_period(struct profile *profile, const struct note_period *note)
{
	uint32_t index = counter_find(profile, note->id, note->cpu);
	struct logged_counter *counters = profile->state->counters;

	counters[index].period = note->period ?: 1;
	if (counters[index].event != NO_INDEX)
		profile->events[counters[index].event].has_period = true;
	if (note->cpu != NOTE_ALL)
		return;
	ARRAY_FOREACH(counter, counters)
		if (counter->id == note->id)
			counter->period = counters[index].period;
}

/* Only looks the id up, since a second reading passes over some counts. */
void counter_add_count(struct profile *profile, uint32_t id, uint32_t pid, uint64_t value)
{
	ARRAY_FOREACH(counter, profile->state->counters) {
		if (counter->id != id || counter->event == NO_INDEX || profile->state->visit)
			continue;
		struct count count = {profile->events[counter->event].name,
				      profile_process(profile, pid)->name ?: "[unknown]", pid,
				      value};

		arrput(profile->counts, count);
		return;
	}
}

/* "cycles" also finds "cycles:u". */
static bool is_named(const struct sampled_event *event, const char *name, bool exactly)
{
	size_t length = strlen(name);

	return strncasecmp(event->name, name, length) == 0 &&
	       (!event->name[length] || (!exactly && event->name[length] == ':'));
}

static _Noreturn void no_such_event(const struct profile *profile, const char *name)
{
	const char *list = NULL;

	ARRAY_FOREACH(event, profile->events)
		list = list ? intern_format("%s, %s", list, event->name) : event->name;
	fatal("the profile has no event '%s'; it has %s", name, list ?: "none");
}

/* Prefers an event that has samples, and then one that has a period. A counted event has none. */
uint32_t profile_event(const struct profile *profile, const char *name)
{
	for (int pass = 0; pass < 3; pass++)
		ARRAY_FOREACH(event, profile->events)
			if (name   ? is_named(event, name, !pass)
			    : pass ? event->has_period || pass > 1
				   : event->total.samples > 0)
				return (uint32_t)(event - profile->events);
	if (name)
		no_such_event(profile, name);
	fatal("the profile has no events: it ends before any counter was started");
}
