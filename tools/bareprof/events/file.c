/* Reads events from JSON files, and finds FILE.json::NAME. */
#include "tools/bareprof/events/file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/bareprof/events/map.h"
#include "tools/lib/claims.h"
#include "tools/lib/host.h"

static const char *const select_fields[][2] = {
	{"EventCode", "event"}, {"UMask", "umask"}, {"EdgeDetect", "edge"},
	{"AnyThread", "any"},   {"Invert", "inv"},  {"CounterMask", "cmask"},
	{"Equal", "eq"},
};

const char *file_text(const json_t *entry, const char *key)
{
	return json_string_value(json_object_get(entry, key)) ?: "";
}

static uint64_t number_of(const json_t *entry, const char *key)
{
	const json_t *value = json_object_get(entry, key);

	return json_is_integer(value) ? (uint64_t)json_integer_value(value)
				      : strtoull(file_text(entry, key), NULL, 0);
}

static const json_t *find_entry(const json_t *entries, const char *name)
{
	for (size_t i = 0; *name && i < json_array_size(entries); i++)
		if (!strcasecmp(file_text(json_array_get(entries, i), "EventName"), name))
			return json_array_get(entries, i);
	return NULL;
}

/* Parses a list of counters such as "0,1,2,3". A fixed counter gives 0: its code identifies it. */
static uint16_t counters_of(const char *text)
{
	uint32_t counters = 0;

	for (char *end; *text >= '0' && *text <= '9'; text = end + strspn(end, ", "))
		counters |= 1U << strtoul(text, &end, 10) % 32;
	return (uint16_t)counters;
}

bool file_encode(const json_t *entry, struct event_code *code, struct events_error *error)
{
	const char *name = file_text(entry, "EventName"),
		   *without_smt = file_text(entry, "CounterHTOff");

	*code = (struct event_code){0};
	if (number_of(entry, "MSRIndex"))
		code->config1 = number_of(entry, "MSRValue");
	if (number_of(entry, "MSRIndex") && !code->config1)
		return events_fail(
			error, "the file gives '%.100s' no value for its second register", name);
	if (*file_text(entry, "Unit") && strncmp(file_text(entry, "Unit"), "cpu", 3) != 0)
		return events_fail(error, "'%.100s' is not an event of the core", name);
	code->counters = counters_of(*without_smt ? without_smt : file_text(entry, "Counter"));
	for (size_t i = 0; i < COUNT_OF(select_fields); i++)
		if (!events_set_field(select_fields[i][1], number_of(entry, select_fields[i][0]),
				      &code->config, error))
			return false;
	/* Older files give the events of fixed counters a placeholder, with no unit mask. */
	if (!number_of(entry, "UMask") &&
	    (!(code->config & 0xff) || !strncasecmp(file_text(entry, "Counter"), "Fixed", 5)))
		return events_fail(error, "the file gives '%.100s' no code", name);
	return events_set_field("umask", number_of(entry, "UMaskExt") << 8, &code->config, error);
}

json_t *file_entries(const char *path, struct events_error *error)
{
	static json_t *parsed; /* by path */
	json_error_t problem;

	if (json_object_get(parsed, path))
		return json_object_get(parsed, path);

	json_t *root = json_load_file(path, 0, &problem);

	claim_input(path);
	if (!root && problem.line < 0)
		events_fail(error, "%s", problem.text);
	else if (!root)
		events_fail(error, "%.140s:%d: %s", path, problem.line, problem.text);
	if (!root)
		return NULL;
	/* Linux's files and older ones of perfmon are the bare array. */
	parsed = parsed ?: json_object();
	json_object_set_nocheck(parsed, path, json_object_get(root, "Events") ?: root);
	json_decref(root);
	return json_object_get(parsed, path);
}

static bool read_code(const char *path, const char *name, struct event_code *code,
		      struct events_error *error)
{
	const json_t *entries = file_entries(path, error), *entry = find_entry(entries, name);

	if (entries && !entry)
		return events_fail(error, "%.140s has no event '%.100s'", path, name);
	return entry && file_encode(entry, code, error);
}

/* In the perfmon repository, mapfile.csv is two folders above the event file. */
static bool read_map(const char *path, struct map *map)
{
	int folder = (int)(basename(path) - path);
	char *beside = format_text("%.*smapfile.csv", folder, path);
	char *above = format_text("%.*s../../mapfile.csv", folder, path);
	bool found = map_read(beside, map) || map_read(above, map);

	free(beside);
	free(above);
	return found;
}

static bool add_codes(const char *path, struct event_code code, struct event *event,
		      struct events_error *error)
{
	struct map map;

	if (!read_map(path, &map))
		return events_fail(
			error,
			"%.140s: put perfmon's mapfile.csv beside it, to say which CPUs it is for",
			path);
	for (size_t i = 0; i < map.count; i++)
		if (!strcmp(basename(map.rows[i].list), basename(path)))
			map_add_codes(&map.rows[i], map.rows[i].core_id, code, event);
	map_free(&map);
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
