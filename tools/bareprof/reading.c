/* Parses the options that filter a profile, and chooses the event to show. */
#include "tools/bareprof/reading.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/values.h"

#define MAX_RANGE 65536 /* numbers in one FIRST-LAST */

enum {
	KEY_ROOT = 256,
	KEY_FULL_NAMES,
	KEY_LIMIT,
	KEY_PID,
	KEY_TID,
	KEY_COMM,
	KEY_REGION,
	KEY_TIME
};

static const struct argp_option options[] = {
	{"event", 'e', "NAME", 0, "Show this event", 0},
	{"output", 'o', "FILE", 0, "Write to FILE, not to standard output", 0},
	{"root", KEY_ROOT, "DIR", 0, "Look for binaries and debug files in DIR first", 0},
	{"full-names", KEY_FULL_NAMES, 0, 0, "Show C++ parameters and long template arguments", 0},
	{"percent-limit", KEY_LIMIT, "PERCENT", 0, "Leave out entries with a smaller share", 0},
	{0, 0, 0, 0, "Keep only the samples:", 1},
	{"function", 'S', "NAME", 0, "whose chain passes through this function", 0},
	{"pid", KEY_PID, "LIST", 0, "of these processes, such as 2,5-7", 0},
	{"tid", KEY_TID, "LIST", 0, "of these threads", 0},
	{"comm", KEY_COMM, "NAME", 0, "of processes or threads with this name", 0},
	{"cpu", 'C', "LIST", 0, "taken on these CPUs", 0},
	{"region", KEY_REGION, "NAME", 0, "inside this region of bareprof.h", 0},
	{"time", KEY_TIME, "FROM,TO", 0, "between these seconds; either may be left out", 0},
	{0},
};

static bool take_number(const char **text, unsigned long *number)
{
	char *end;

	if (**text < '0' || **text > '9')
		return false;
	*number = strtoul(*text, &end, 10);
	*text = end;
	return *number <= UINT32_MAX;
}

static bool parse_ids(const char *text, uint32_t **list)
{
	unsigned long first, last;

	do {
		if (!take_number(&text, &first))
			return false;
		last = first;
		if (*text == '-' &&
		    (text++, !take_number(&text, &last) || last - first > MAX_RANGE))
			return false;
		while (first <= last)
			arrput(*list, (uint32_t)first++);
	} while (*text++ == ',');
	return !text[-1];
}

/* Returns what follows a number that is not negative, or NULL. An empty one is 0. */
static const char *take_amount(const char *text, double *amount)
{
	char *end;

	*amount = strtod(text, &end);
	return *amount >= 0 && isfinite(*amount) ? end : NULL;
}

static bool parse_time(const char *text, struct filter *filter)
{
	const char *comma = take_amount(text, &filter->from);
	const char *end = comma && *comma == ',' ? take_amount(comma + 1, &filter->to) : NULL;

	return end && !*end && (end == comma + 1 || filter->to > filter->from);
}

static bool parse_percent(const char *text, double *percent)
{
	const char *end = take_amount(text, percent);

	return end && end > text && !end[*end == '%'] && *percent <= 100;
}

static error_t parse_filter(int key, const char *text, struct filter *filter)
{
	uint32_t **list = key == KEY_PID   ? &filter->pids
			  : key == KEY_TID ? &filter->tids
			  : key == 'C'     ? &filter->cpus
					   : NULL;

	if (list && !parse_ids(text, list))
		usage_error("'%s' is not a list of numbers such as 2,5-7", text);
	else if (key == KEY_TIME && !parse_time(text, filter))
		usage_error("'%s' is not a span of seconds such as 0.5,2", text);
	else if (key == 'S')
		filter->function = intern_safe(text);
	else if (key == KEY_COMM)
		filter->command = intern_safe(text);
	else if (key == KEY_REGION)
		filter->region = text;
	else if (!list && key != KEY_TIME)
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct reading *reading = state->input;

	switch (key) {
	case 'e':
		reading->event = text;
		return 0;
	case 'o':
		reading->output = text;
		return 0;
	case KEY_ROOT:
		if (access(text, X_OK) != 0)
			fatal("cannot use --root %s: %s", text, strerror(errno));
		reading->options.root = text;
		return 0;
	case KEY_FULL_NAMES:
		reading->options.full_names = true;
		return 0;
	case KEY_LIMIT:
		if (!parse_percent(text, &reading->percent_limit))
			usage_error("'%s' is not a percentage", text);
		return 0;
	default:
		return parse_filter(key, text, &reading->options.filter);
	}
}

static const struct argp argp = {.options = options, .parser = parse};
const struct argp_child reading_children[] = {{.argp = &argp}, {0}};

static void end_quietly(int number)
{
	(void)number;
	_exit(EXIT_SUCCESS);
}

FILE *reading_open(const struct reading *reading)
{
	static char buffer[64 * KIB];
	FILE *out = output_open(reading->output);

	if (out == stdout)
		signal(SIGPIPE, end_quietly);
	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	return out;
}

void reading_finish(struct reading *reading, FILE *out)
{
	output_close(out, false);
	arrfree(reading->options.filter.pids);
	arrfree(reading->options.filter.tids);
	arrfree(reading->options.filter.cpus);
}

void reading_refuse_filters(const struct reading *reading, const char *format)
{
	const struct filter *filter = &reading->options.filter;

	if (reading->event || filter->pids || filter->tids || filter->cpus || filter->command ||
	    filter->region || filter->function || filter->from > 0 || filter->to > 0)
		fatal_with(STATUS_USAGE, "the format %s takes no --event and no filters", format);
}

/* Finds a name that contains the one asked for, such as parse.isra.0 for parse. */
static const char *similar_name(const struct profile *profile, const char *name)
{
	const char *best = NULL;

	ARRAY_FOREACH(function, profile->functions) {
		if (function_is_named(function, name))
			return name;
		if (strcasestr(function->name, name) &&
		    (!best || strlen(function->name) < strlen(best)))
			best = function->name;
	}
	return best;
}

uint32_t reading_event(const struct reading *reading, const struct profile *profile)
{
	const char *name = reading->options.filter.function;
	const char *similar = name ? similar_name(profile, name) : NULL;

	if (profile_is_coverage(profile))
		fatal("the profile holds coverage, not samples; see 'bareprof cover --help'");
	uint32_t index = profile_event(profile, reading->event);
	const struct sampled_event *event = &profile->events[index];

	if (similar != name && similar)
		fatal("no sample passes through '%s'; did you mean '%s'?", name, similar);
	if (similar != name)
		fatal("no sample passes through '%s'", name);
	if (!event->total.samples && event->unfiltered)
		say("the filter keeps no sample of %s", event->name);
	else if (!event->total.samples)
		say("%s has no samples; a short run needs a shorter period (record -c)",
		    event->name);
	return index;
}
