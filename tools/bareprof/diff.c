/* bareprof diff: compares two profiles, function by function. */
#include "tools/report/format/diff.h"

#include <math.h>
#include <string.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/reading.h"
#include "tools/lib/values.h"
#include "tools/report/format/summary.h"

static const struct diff_format {
	const char *name;
	void (*print)(FILE *out, const struct comparison *comparison);
	double percent_limit; /* unless the user gives one; 0 if it takes none */
} diff_formats[] = {
	{"top", print_diff_table, INFINITY},
	{"svg", print_diff_svg, 0.05},
	{"html", print_diff_html, 0},
};

enum {
	KEY_TOTAL = 512,
	KEY_INLINE
};

struct arguments {
	struct reading reading;
	struct comparison comparison;
	const struct diff_format *format;
};

static const struct argp_option options[] = {
	{"format", 'f', "FORMAT", 0,
	 "top (default), svg for a flame graph coloured by change, or html for a page with both "
	 "profiles",
	 0},
	{"inline", KEY_INLINE, 0, 0, "Show inlined functions (needs both binaries)", 0},
	{"total", KEY_TOTAL, 0, 0, "Compare functions with all that they call", 0},
	{0},
};

static const char manual[] =
	"Compare two profiles by function, and tell change from sampling noise. By default they "
	"are the last two recorded: " DEFAULT_PROFILE ".old and " DEFAULT_PROFILE ".\v"
	"Examples:\n"
	"  bareprof record -- ./app && make && bareprof record -- ./app && bareprof diff\n"
	"  bareprof diff before.pmclog after.pmclog --format svg -o diff.svg";

static const struct diff_format *find_format(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(diff_formats); i++)
		if (strcmp(diff_formats[i].name, name) == 0)
			return &diff_formats[i];
	usage_error("there is no format '%s'; choose top, svg or html", name);
}

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->reading;
	else if (key == 'f')
		arguments->format = find_format(text);
	else if (key == KEY_INLINE)
		arguments->reading.options.inlines = true;
	else if (key == KEY_TOTAL)
		arguments->comparison.by_total = true;
	else if (key == ARGP_KEY_ARG && state->arg_num < SIDES)
		arguments->comparison.paths[state->arg_num ? SIDE_NEW : SIDE_OLD] = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* The events must match exactly, because a count in one ring says nothing of a count in both. */
static uint32_t same_event(const struct comparison *comparison)
{
	const char *name =
		comparison->profiles[SIDE_OLD]->events[comparison->events[SIDE_OLD]].name;
	const struct profile *profile = comparison->profiles[SIDE_NEW];

	ARRAY_FOREACH(event, profile->events)
		if (strcasecmp(event->name, name) == 0)
			return (uint32_t)(event - profile->events);
	fatal("%s samples %s, and %s does not", comparison->paths[SIDE_OLD], name,
	      comparison->paths[SIDE_NEW]);
}

/* A function may be gone from the new profile, so --function must match only in the old one. */
static void load(struct comparison *comparison, const struct reading *reading)
{
	struct profile **profiles = comparison->profiles;
	const char *machines[SIDES];

	for (int side = 0; side < SIDES; side++) {
		profiles[side] = profile_load(comparison->paths[side], &reading->options);
		machines[side] = summary_machine(profiles[side]);
	}
	comparison->events[SIDE_OLD] = reading_event(reading, profiles[SIDE_OLD]);
	comparison->events[SIDE_NEW] = same_event(comparison);
	if (strcmp(machines[SIDE_OLD], machines[SIDE_NEW]) != 0)
		say("the profiles come from different machines, which may explain a change");
	else if (strcmp(profile_fact(profiles[SIDE_OLD], "core_version") ?: "",
			profile_fact(profiles[SIDE_NEW], "core_version") ?: "") != 0)
		say("the profiles come from different versions of the core model, which may "
		    "explain a change");
}

int diff_main(int argc, char **argv)
{
	static const struct argp argp = {options,          parse, "[OLD [NEW]]", manual,
					 reading_children, NULL,  NULL};
	struct arguments arguments = {
		.reading = READING_DEFAULTS,
		.format = diff_formats,
		.comparison.paths =
			{[SIDE_OLD] = DEFAULT_PROFILE ".old", [SIDE_NEW] = DEFAULT_PROFILE},
	};
	struct comparison *comparison = &arguments.comparison;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	if (arguments.reading.percent_limit >= 0 && arguments.format->percent_limit == 0)
		fatal_with(STATUS_USAGE, "the format %s takes no --percent-limit",
			   arguments.format->name);
	comparison->percent_limit =
		reading_limit(&arguments.reading, arguments.format->percent_limit);
	arguments.reading.options.sources = arguments.format->print == print_diff_html;
	arguments.reading.options.times_only = true;
	load(comparison, &arguments.reading);
	FILE *out = reading_open(&arguments.reading);
	arguments.format->print(out, comparison);
	reading_finish(&arguments.reading, out);
	for (int side = 0; side < SIDES; side++)
		profile_free(comparison->profiles[side]);
	return EXIT_SUCCESS;
}
