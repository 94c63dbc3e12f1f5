/* Collects the NOTE_MISSED notes of a boot, and reports what they name. */
#include "tools/bareprof/pack/missed.h"

#include <dirent.h>
#include <string.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/pack/served.h"
#include "tools/lib/array.h"
#include "tools/lib/intern.h"

#define MAX_PATHS_SHOWN 20

static char *describe_call(const struct note_missed *note, size_t size)
{
	static const char *const names[] = {
#include "system_call_names.h"
	};
	uint32_t number = note->number;
	int length = size > sizeof(*note) ? (int)strnlen(note->name, size - sizeof(*note)) : 0;

	return format_text(
		"%.*s%sthe system call %s (%u)", length, note->name, length ? " of " : "",
		number < COUNT_OF(names) && names[number] ? names[number] : "of this number",
		number);
}

void missed_add(struct missed_list *list, const struct note_missed *note, size_t size)
{
	if (note->what == MISSED_SYSTEM_CALL)
		arrput(list->calls, intern_owned(describe_call(note, size)));
	else if (note->what == MISSED_PATH && size > sizeof(*note) && note->name[0] == '/')
		arrput(list->paths, intern_format("%.*s", (int)(size - sizeof(*note)), note->name));
}

static bool is_listing(const char *path)
{
	return path[strlen(path) - 1] == '/';
}

static bool folder_is_partial(const char *folder)
{
	DIR *listing = opendir(folder);
	bool is_partial = false;

	for (struct dirent *entry; listing && !is_partial && (entry = readdir(listing));) {
		char *path = format_text("%s%s", folder, entry->d_name);

		is_partial = !served_hides(path) && pack_lacks(path);
		free(path);
	}
	if (listing)
		closedir(listing);
	return is_partial;
}

static bool host_has_more(const char *path)
{
	return is_listing(path) ? folder_is_partial(path) : pack_lacks(path);
}

void missed_report_paths(const struct missed_list *list)
{
	size_t count = 0;

	ARRAY_FOREACH(path, list->paths) {
		if (!host_has_more(*path))
			continue;
		if (!count++)
			say("the program missed files that this host has, which may change what it "
			    "does:");
		if (count <= MAX_PATHS_SHOWN)
			say("  %s%s", *path,
			    is_listing(*path) ? " (listed, but not all there)" : "");
	}
	if (count > MAX_PATHS_SHOWN)
		say("  and %zu more", count - MAX_PATHS_SHOWN);
	if (count)
		say("--file PATH packs a file or folder");
}

void missed_report_calls(const struct missed_list *list)
{
	ARRAY_FOREACH(call, list->calls)
		say("%s is not implemented; the program got ENOSYS", *call);
}

void missed_free(struct missed_list *list)
{
	arrfree(list->paths);
	arrfree(list->calls);
}
