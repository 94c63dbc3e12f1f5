/* Names from one of Intel's perfmon JSON files. Its mapfile.csv says which CPUs the file is for. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/cores.h"
#include "tools/bareprof/events/parts.h"
#include "tools/lib/claims.h"
#include "tools/lib/host.h"

#define MAP_VENDOR   "GenuineIntel-"
#define MAX_MAP_LINE 1024

enum map_column {
	MAP_CPU,
	MAP_VERSION,
	MAP_FILE,
	MAP_KIND,
	MAP_CORE_TYPE,
	MAP_CORE_GENERATION,
	MAP_COLUMNS
};

static const char *const select_fields[][2] = {
	{"EventCode", "event"}, {"UMask", "umask"}, {"EdgeDetect", "edge"},
	{"AnyThread", "any"},   {"Invert", "inv"},  {"CounterMask", "cmask"},
	{"Equal", "eq"},
};

static const char *text_of(const json_t *entry, const char *key)
{
	return json_string_value(json_object_get(entry, key)) ?: "";
}

static uint64_t number_of(const json_t *entry, const char *key)
{
	const json_t *value = json_object_get(entry, key);

	return json_is_integer(value) ? (uint64_t)json_integer_value(value)
				      : strtoull(text_of(entry, key), NULL, 0);
}

/* Older files are the bare array. */
static const json_t *find_entry(const json_t *root, const char *name)
{
	const json_t *entries = json_is_array(root) ? root : json_object_get(root, "Events");

	for (size_t i = 0; i < json_array_size(entries); i++)
		if (!strcasecmp(text_of(json_array_get(entries, i), "EventName"), name))
			return json_array_get(entries, i);
	return NULL;
}

/* Parses a list of counters such as "0,1,2,3". A fixed counter gives 0: its code identifies it. */
static uint32_t counters_of(const char *text)
{
	uint32_t counters = 0;

	for (char *end; *text >= '0' && *text <= '9'; text = end + strspn(end, ", "))
		counters |= 1U << strtoul(text, &end, 10) % 32;
	return counters;
}

static bool encode(const json_t *entry, const char *name, struct event_code *code,
		   struct events_error *error)
{
	const char *without_smt = text_of(entry, "CounterHTOff");

	if (number_of(entry, "MSRIndex"))
		return events_fail(error, EVENTS_NEEDS_MSR, name);
	if (*text_of(entry, "Unit") && strncmp(text_of(entry, "Unit"), "cpu", 3) != 0)
		return events_fail(error, "'%.100s' is not an event of the core", name);
	code->counters = counters_of(*without_smt ? without_smt : text_of(entry, "Counter"));
	for (size_t i = 0; i < COUNT_OF(select_fields); i++)
		if (!events_set_field(select_fields[i][1], number_of(entry, select_fields[i][0]),
				      &code->config, error))
			return false;
	/* Older files give the events of fixed counters a placeholder, with no unit mask. */
	if (!number_of(entry, "UMask") &&
	    (!(code->config & 0xff) || !strncasecmp(text_of(entry, "Counter"), "Fixed", 5)))
		return events_fail(error, "the file gives '%.100s' no code", name);
	return events_set_field("umask", number_of(entry, "UMaskExt") << 8, &code->config, error);
}

static bool read_code(const char *path, const char *name, struct event_code *code,
		      struct events_error *error)
{
	json_error_t problem;
	json_t *root = json_load_file(path, 0, &problem);

	claim_input(path);
	if (!root && problem.line < 0)
		return events_fail(error, "%s", problem.text);
	if (!root)
		return events_fail(error, "%.140s:%d: %s", path, problem.line, problem.text);

	const json_t *entry = *name ? find_entry(root, name) : NULL;
	bool found = entry ? encode(entry, name, code, error)
			   : events_fail(error, "%.140s has no event '%.100s'", path, name);

	json_decref(root);
	return found;
}

/* Returns the CPU of a line of mapfile.csv if it is about `file`, else 0. */
static uint32_t map_line(char *line, const char *file)
{
	const char *columns[MAP_COLUMNS];
	char *end;

	for (size_t i = 0; i < MAP_COLUMNS; i++)
		columns[i] = line ? strsep(&line, ",") : "";
	if (strncmp(columns[MAP_CPU], MAP_VENDOR, strlen(MAP_VENDOR)) != 0 ||
	    strcmp(basename(columns[MAP_FILE]), file) != 0)
		return 0;

	uint32_t family = (uint32_t)strtoul(columns[MAP_CPU] + strlen(MAP_VENDOR), &end, 10);
	uint32_t model = *end ? (uint32_t)strtoul(end + 1, NULL, 16) : 0;
	uint64_t core_id = strtoul(columns[MAP_CORE_TYPE], NULL, 0) << 24 |
			   strtoul(columns[MAP_CORE_GENERATION], NULL, 0);

	return core_of_model(family, model, (uint32_t)core_id);
}

/* In the perfmon repository, mapfile.csv is two folders above the event file. */
static FILE *open_map(const char *path)
{
	int folder = (int)(basename(path) - path);
	char *beside = format_text("%.*smapfile.csv", folder, path);
	char *above = format_text("%.*s../../mapfile.csv", folder, path);
	FILE *map = fopen(beside, "re") ?: fopen(above, "re");

	free(beside);
	free(above);
	return map;
}

static bool add_codes(const char *path, struct event_code code, struct event *event,
		      struct events_error *error)
{
	FILE *map = open_map(path);
	char line[MAX_MAP_LINE];

	if (!map)
		return events_fail(
			error,
			"%.140s: put perfmon's mapfile.csv beside it, to say which CPUs it is for",
			path);
	while (fgets(line, sizeof(line), map)) {
		code.cpu = map_line(line, basename(path));
		if (code.cpu)
			events_add_code(event, code);
	}
	fclose(map);
	return event->codes[0].cpu ||
	       events_fail(error, "mapfile.csv names no CPU for %.140s", basename(path));
}

bool events_find_in_file(const char *spelling, struct event *event, struct events_error *error)
{
	const char *name = strstr(spelling, EVENTS_IN_FILE) + strlen(EVENTS_IN_FILE);
	char *path = format_text("%.*s", (int)(name - spelling - 2), spelling);
	struct event_code code = {0};
	bool found = read_code(path, name, &code, error) && add_codes(path, code, event, error);

	free(path);
	event->source = EVENT_RAW;
	return found;
}
