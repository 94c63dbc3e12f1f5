/* Parses -e, -c, -F, -b and the other options of sampling. */
#include "tools/bareprof/run/sampling.h"

#include "tools/bareprof/events/events.h"
#include "tools/bareprof/run/machine.h"
#include "tools/lib/values.h"

#define DEFAULT_FREQUENCY 4000
#define MAX_FREQUENCY     100000000
#define MAX_PERIOD        (BIT(47) - 1)

/* A modelled run is short, and repeats exactly, so its samples alone limit what diff can see. */
#define MODELLED_FREQUENCY 100000

enum key {
	KEY_NO_CHAINS = 0x2000,
};

static const struct argp_option options[] = {
	{"event", 'e', "EVENT", .doc = "Sample this event, or a comma list; see 'bareprof list'"},
	{"period", 'c', "N", .doc = "Sample every N events on average"},
	{"freq", 'F', "HZ",
	 .doc = "Sample about HZ times a second (default: 4000; modelled cycles, 100000)"},
	{"data", 'd', .doc = "Sample loads and stores, with their address, source and latency"},
	{"branch-any", 'b', .doc = "Keep the last taken branches with each sample"},
	{"branch-filter", 'j', "FILTER", .doc = "The same for some branches, such as any_call,u"},
	{"no-chains", KEY_NO_CHAINS, .doc = "Keep only the interrupted address, no call chain"},
	{NULL, 'g', .flags = OPTION_HIDDEN}, /* perf's way to ask for what is the default here */
	{"count-event", 'p', "EVENT", .doc = "Also count this event, without samples"},
	{"exit-counts", 'E', .doc = "Log each process's counts when it exits"},
	{"switch-counts", 'W', .doc = "Log counts at each context switch"},
	{0},
};

void run_add_events(struct invocation *run, const char *list)
{
	struct events_error error;

	if (!events_parse(list, run->events, &run->event_count, &error))
		usage_error("%s", error.text);
}

static void add_counted(struct sampling *sampling, const char *list)
{
	size_t first = sampling->run->event_count;

	run_add_events(sampling->run, list);
	sampling->counted |= (uint32_t)(BIT(sampling->run->event_count) - BIT(first));
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct sampling *sampling = state->input;
	struct plan *plan = &sampling->run->plan;
	struct events_error error;

	switch (key) {
	case 'e':
		run_add_events(sampling->run, value);
		return 0;
	case 'p':
		add_counted(sampling, value);
		return 0;
	case 'c':
		sampling->period = parse_number("-c", value, 1, MAX_PERIOD);
		return 0;
	case 'F':
		sampling->frequency = parse_number("-F", value, 1, MAX_FREQUENCY);
		return 0;
	case 'd':
		sampling->wants_data = true;
		return 0;
	case 'b':
	case 'j':
		if (!events_parse_branches(value ? value : "any", &plan->branches, &error))
			usage_error("%s", error.text);
		return 0;
	case KEY_NO_CHAINS:
		plan->flags |= PLAN_NO_CHAINS;
		return 0;
	case 'E':
	case 'W':
		plan->flags |= key == 'E' ? PLAN_LOG_EXITS : PLAN_LOG_SWITCHES;
		return 0;
	default:
		return key == 'g' ? 0 : ARGP_ERR_UNKNOWN;
	}
}

const struct argp sampling_argp = {options, .parser = parse_option};

static void add_default_event(struct invocation *run)
{
	bool is_ideal = run->machine.kind == MACHINE_VPMU && !machine_is_modelled(&run->machine);

	run_add_events(run, is_ideal ? "instructions" : "cycles");
	if (run->machine.kind != MACHINE_VPMU)
		run->events[run->event_count - 1].source = EVENT_DEFAULT;
}

static uint64_t default_frequency(const struct invocation *run, const struct event *event)
{
	bool is_cycles = event->source == EVENT_GENERIC && event->config == GENERIC_CYCLES;

	return (is_cycles || event->source == EVENT_MEMORY) && machine_is_modelled(&run->machine)
		       ? MODELLED_FREQUENCY
		       : DEFAULT_FREQUENCY;
}

void sampling_finish(const struct sampling *sampling)
{
	struct invocation *run = sampling->run;

	if (sampling->period && sampling->frequency)
		usage_error("give a period with -c or a frequency with -F, not both");
	if (run->plan.flags & (PLAN_LOG_EXITS | PLAN_LOG_SWITCHES) && !sampling->counted)
		usage_error("-E and -W log counted events; add one, as in -p instructions");
	if (sampling->counted == BIT(run->event_count) - 1 && sampling->wants_data)
		run_add_events(run, "mem-loads,mem-stores");
	else if (sampling->counted == BIT(run->event_count) - 1)
		add_default_event(run);
	for (size_t i = 0; i < run->event_count; i++) {
		struct event *event = &run->events[i];

		if (sampling->counted & BIT(i))
			continue;
		event->flags |=
			EVENT_SAMPLED | (sampling->wants_data ? EVENT_PRECISE | EVENT_DATA : 0);
		if (!event->period)
			event->period = sampling->period;
		if (!event->period)
			event->frequency = sampling->frequency ?: default_frequency(run, event);
	}
}
