/* The grammar of -e: a comma list of NAME, rCODE or PMU/TERMS/, each with its modifiers. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/access.h"
#include "tools/bareprof/events/parts.h"

#define MAX_SPELLING 4096
#define LOAD_LATENCY 8 /* the default of ldlat, between the latencies of L1 and L2 */
#define BOTH_RINGS   (EVENT_USER | EVENT_KERNEL)

/* The fields of an event select, by perf's names. */
static const struct field {
	const char *name;
	unsigned shift, width;
	unsigned high_shift, high_width; /* where the bits past `width` go */
} fields[] = {
	{"event", 0, 8, 32, 4}, {"umask", 8, 8, 40, 8}, {"edge", 18, 1, 0, 0}, {"any", 21, 1, 0, 0},
	{"inv", 23, 1, 0, 0},   {"cmask", 24, 8, 0, 0}, {"eq", 36, 1, 0, 0},
};

bool events_fail(struct events_error *error, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(error->text, sizeof(error->text), pattern, arguments);
	va_end(arguments);
	return false;
}

static bool parse_number(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

bool events_set_field(const char *name, uint64_t value, uint64_t *config,
		      struct events_error *error)
{
	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
		if (strcasecmp(name, field->name) != 0)
			continue;
		if (value >> field->width >> field->high_width)
			return events_fail(error, "%s=%#lx is too large", field->name, value);
		*config |= value % BIT(field->width) << field->shift |
			   value >> field->width << field->high_shift;
		return true;
	}
	return events_fail(
		error,
		"unknown event term '%.64s'; the terms are event, umask, edge, any, inv, "
		"cmask, eq, offcore_rsp, ldlat, frontend, period and name",
		name);
}

/* perf's names for the value of a second register. The event's code says which register it is. */
static bool is_config1(const char *name)
{
	return !strcasecmp(name, "config1") || !strcasecmp(name, "offcore_rsp") ||
	       !strcasecmp(name, "ldlat") || !strcasecmp(name, "frontend");
}

static bool is_loads(const struct event *event)
{
	return event->source == EVENT_MEMORY && event->config == ACCESS_LOAD;
}

/* `raw` says whether the terms may spell out an event select. */
static bool parse_terms(char *terms, bool raw, struct event *event, struct events_error *error)
{
	while (terms && *terms) {
		char *text = strsep(&terms, ",");
		const char *name = strsep(&text, "=");
		uint64_t value = 1;

		if (!strcasecmp(name, "name") && text && *text && event->source != EVENT_SOFTWARE)
			snprintf(event->name, sizeof(event->name), "%s", text);
		else if (text && !parse_number(text, 0, &value))
			return events_fail(error, "'%.64s' is no number for %.64s", text, name);
		else if (!strcasecmp(name, "period") && text && value)
			event->period = value;
		else if (!strcasecmp(name, "period"))
			return events_fail(error, "period= needs a number above 0");
		else if ((!strcasecmp(name, "ldlat") && is_loads(event)) ||
			 (raw && is_config1(name) && event->source == EVENT_RAW))
			event->config1 = value;
		else if (!raw)
			return events_fail(error, "a named event takes no term '%.64s'", name);
		else if (!events_set_field(name, value, &event->config, error))
			return false;
	}
	return true;
}

static uint32_t modifier_flag(char letter)
{
	if (letter == 'p' || letter == 'P')
		return letter == 'p' ? EVENT_PRECISE : EVENT_PRECISE_IF_ABLE;
	return tolower((unsigned char)letter) == 'u' ? EVENT_USER : EVENT_KERNEL;
}

/* Takes the letters u, k, p and P off the end of `text`, after a colon or a slash. */
static uint32_t cut_modifiers(char *text)
{
	char *start = text + strlen(text);
	uint32_t flags = 0;

	for (; start > text && strchr("ukUKpP", start[-1]); start--)
		flags |= modifier_flag(start[-1]);
	if (!flags || start == text || !strchr(":/", start[-1]))
		return BOTH_RINGS;
	start[start[-1] == ':' ? -1 : 0] = '\0';
	return flags & BOTH_RINGS ? flags : flags | BOTH_RINGS;
}

/* The program's own event. Its name is matched exactly, so only the prefix may be in any case. */
static bool parse_user_event(const char *name, struct event *event, struct events_error *error)
{
	size_t prefix = strlen(SOFTWARE_USER_PREFIX);

	if (!name[prefix] || strchr(name, ':') ||
	    strlen(name) >= sizeof(event->name) - sizeof(":uk"))
		return events_fail(error,
				   "'%.80s' needs a name of 1 to %zu characters, with no colon",
				   name, sizeof(event->name) - sizeof(":uk") - prefix - 1);
	snprintf(event->name, sizeof(event->name), SOFTWARE_USER_PREFIX "%.54s%s", name + prefix,
		 (event->flags & BOTH_RINGS) == BOTH_RINGS ? ""
		 : event->flags & EVENT_USER               ? ":u"
							   : ":k");
	event->source = EVENT_SOFTWARE;
	event->config = SOFTWARE_BY_NAME;
	return true;
}

/* Whether this is a known name, followed by a modifier that cut_modifiers did not take. */
static bool has_strange_modifier(const char *text)
{
	char name[sizeof((struct event){0}.name)];
	struct event event;

	snprintf(name, sizeof(name), "%.*s", (int)min_u64(strcspn(text, ":"), sizeof(name) - 1),
		 text);
	return events_find_portable(name, &event);
}

static bool parse_name(const char *name, struct event *event, struct events_error *error)
{
	if (events_find_portable(name, event))
		return true;
	if (has_strange_modifier(name))
		return events_fail(
			error, "'%.100s' has an unknown modifier; there are :u, :k, :p, :pp and :P",
			name);
	if (!strncasecmp(name, SOFTWARE_USER_PREFIX, strlen(SOFTWARE_USER_PREFIX)))
		return parse_user_event(name, event, error);
	event->source = EVENT_RAW;
	if (tolower((unsigned char)*name) == 'r' && parse_number(name + 1, 16, &event->config))
		return true;
	if (strstr(name, EVENTS_IN_FILE))
		return events_find_in_file(name, event, error);
	return events_find_vendor(name, event, error);
}

/* Takes "/TERMS/" off the end of `text` and returns TERMS, or NULL. */
static char *cut_terms(char *text)
{
	char *last = strrchr(text, '/');
	char *first = last && !last[1] ? memrchr(text, '/', (size_t)(last - text)) : NULL;

	if (!first)
		return NULL;
	*first = *last = '\0';
	return first + 1;
}

static bool parse_event(char *text, struct event *event, struct events_error *error)
{
	const char *in_file = strstr(text, EVENTS_IN_FILE);
	const char *spelling = in_file ? in_file + strlen(EVENTS_IN_FILE) : text;

	*event = (struct event){0};
	snprintf(event->name, sizeof(event->name), "%.*s", (int)sizeof(event->name) - 1, spelling);
	event->flags = cut_modifiers(text);
	if (events_find_portable(text, event))
		return true;

	char *terms = cut_terms(text);

	if (!terms || (strcasecmp(text, "cpu") != 0 && strcasecmp(text, "uncore") != 0))
		return parse_name(text, event, error) && parse_terms(terms, false, event, error);
	if (!strcasestr(terms, "event="))
		return events_fail(error, "'%s' needs an event= term", event->name);
	event->source = strcasecmp(text, "cpu") ? EVENT_UNCORE : EVENT_RAW;
	return parse_terms(terms, true, event, error);
}

/* A comma ends an event unless it is among terms. The slashes of a file's path open none. */
static size_t event_length(const char *list)
{
	size_t length = strcspn(list, ",");
	const char *in_file = memmem(list, length, EVENTS_IN_FILE, strlen(EVENTS_IN_FILE));
	bool in_terms = false;

	length = in_file ? (size_t)(in_file - list) : 0;
	for (; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

static bool add_event(char *text, struct event *events, size_t *count, struct events_error *error)
{
	if (!*text)
		return events_fail(error, "an event's name is empty");
	if (*count >= PLAN_MAX_EVENTS)
		return events_fail(error, "more than %d events", PLAN_MAX_EVENTS);
	if (!parse_event(text, &events[*count], error))
		return false;
	if (events[*count].source == EVENT_MEMORY)
		events[*count].flags =
			(events[*count].flags & BOTH_RINGS) | EVENT_PRECISE | EVENT_DATA;
	if (events[*count].source == EVENT_SOFTWARE && events[*count].flags & EVENT_PRECISE)
		return events_fail(error,
				   "'%s' is a software event, which is always exact; leave out :p",
				   events[*count].name);
	if (is_loads(&events[*count]) && !events[*count].config1)
		events[*count].config1 = LOAD_LATENCY;
	++*count;
	return true;
}

bool events_parse(const char *list, struct event events[PLAN_MAX_EVENTS], size_t *count,
		  struct events_error *error)
{
	do {
		char text[MAX_SPELLING];

		list += strspn(list, " ");

		size_t length = event_length(list);

		if (length >= sizeof(text))
			return events_fail(error, "an event is over %zu characters long",
					   sizeof(text) - 1);
		snprintf(text, sizeof(text), "%.*s", (int)length, list);
		if (!add_event(text, events, count, error))
			return false;
		list += length;
	} while (*list++);
	return true;
}
