/* Whole lists of events, from the folder that BAREPROF_EVENTS names. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/cores.h"
#include "tools/bareprof/events/file.h"
#include "tools/bareprof/events/map.h"
#include "tools/lib/host.h"

#define VARIABLE "BAREPROF_EVENTS"

struct folder {
	const char *path;
	struct map map;
};

/* Leaves the map empty if the variable is not set. */
static bool open_folder(struct folder *folder, struct events_error *error)
{
	*folder = (struct folder){.path = getenv(VARIABLE)};
	if (!folder->path || !*folder->path)
		return true;

	char *path = format_text("%s/mapfile.csv", folder->path);
	bool opened = map_read(path, &folder->map) ||
		      events_fail(error, VARIABLE ": cannot read %.200s: %m", path);

	free(path);
	return opened;
}

static int is_json(const struct dirent *file)
{
	return !fnmatch("*.json", file->d_name, 0) && !strstr(file->d_name, "uncore") &&
	       !strstr(file->d_name, "metric");
}

static bool add_file(char *path, json_t *entries, struct events_error *error)
{
	json_t *more = file_entries(path, error);

	free(path);
	json_array_extend(entries, more);
	return more;
}

/* Appends the entries of a row's list. A list that is not there is no error: nobody needs all. */
static bool read_list(const struct folder *folder, const struct map_row *row, json_t *entries,
		      struct events_error *error)
{
	char *path = format_text("%s/%s", folder->path, row->list);
	struct dirent **files = NULL;
	int count = scandir(path, &files, is_json, alphasort);
	bool good = true;

	if (count < 0 && errno != ENOENT)
		return add_file(path, entries, error);
	for (int i = 0; i < count; i++) {
		good = good &&
		       add_file(format_text("%s/%s", path, files[i]->d_name), entries, error);
		free(files[i]);
	}
	free(files);
	free(path);
	return good;
}

static bool has_unit(const json_t *entries, const char *unit)
{
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (!strcmp(file_text(json_array_get(entries, i), "Unit"), unit))
			return true;
	return false;
}

/*
 * Linux keeps the core types of a hybrid in one list, and tells them apart by their units. Where
 * there are two types of E-core, cpu_lowpower is Crestmont and cpu_atom is Skymont.
 */
static uint32_t core_id_of(const struct map_row *row, const json_t *entries, const json_t *entry)
{
	const char *unit = file_text(entry, "Unit");

	if (!strcmp(unit, "cpu_core"))
		return CORE_ID_CORE << 24;
	if (!strcmp(unit, "cpu_lowpower"))
		return CORE_ID_ATOM << 24 | 2;
	if (!strcmp(unit, "cpu_atom"))
		return CORE_ID_ATOM << 24 | (has_unit(entries, "cpu_lowpower") ? 3 : 0);
	return row->core_id;
}

static void add_codes(const struct map_row *row, const json_t *entries, const char *name,
		      struct event *event, struct events_error *refusal)
{
	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);
		struct event_code code;

		if (!strcasecmp(file_text(entry, "EventName"), name) &&
		    file_encode(entry, &code, refusal))
			map_add_codes(row, core_id_of(row, entries, entry), code, event);
	}
}

bool events_find_in_folder(const char *name, struct event *event, struct events_error *error)
{
	struct folder folder;
	bool good = open_folder(&folder, error);

	for (size_t i = 0; good && i < folder.map.count; i++) {
		json_t *entries = json_array();

		good = read_list(&folder, &folder.map.rows[i], entries, error);
		if (good)
			add_codes(&folder.map.rows[i], entries, name, event, error);
		json_decref(entries);
	}
	map_free(&folder.map);
	return good;
}

static void print_list(const struct map_row *row, const json_t *entries, const char *pattern)
{
	char *title = safe_text(row->list);
	unsigned usable = 0;

	printf("\nEvents in $" VARIABLE "/%s:\n", title);
	free(title);
	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);
		struct events_error refusal;
		struct event_code code;

		if (!*file_text(entry, "EventName") || !file_encode(entry, &code, &refusal))
			continue;
		events_print_name(file_text(entry, "EventName"),
				  file_text(entry, "BriefDescription"), pattern);
		usable++;
	}
	events_print_total(usable, pattern);
}

/* `cpu` is VENDOR-FAMILY-MODEL-STEPPING, where only the family is decimal. */
static bool is_for(const struct map_row *row, const char *cpu)
{
	char *end;
	uint64_t family = strtoul(cpu + strcspn(cpu, "-") + !!strchr(cpu, '-'), &end, 10);
	uint64_t model = strtoul(end + !!*end, &end, 16),
		 stepping = strtoul(end + !!*end, NULL, 16);

	return row->amd == !strncmp(cpu, "AuthenticAMD", strlen("AuthenticAMD")) &&
	       row->family == family && model < MAP_MODELS && row->models[model] &&
	       !(row->other_steppings & BIT(min_u64(stepping, EVENT_LAST_STEPPING)));
}

void events_print_folder(const char *cpu, const char *pattern)
{
	struct events_error error;
	struct folder folder;

	if (!open_folder(&folder, &error))
		fatal("%s", error.text);
	for (size_t i = 0; i < folder.map.count; i++) {
		if (!is_for(&folder.map.rows[i], cpu))
			continue;

		json_t *entries = json_array();

		if (!read_list(&folder, &folder.map.rows[i], entries, &error))
			fatal("%s", error.text);
		print_list(&folder.map.rows[i], entries, pattern);
		json_decref(entries);
	}
	map_free(&folder.map);
}
