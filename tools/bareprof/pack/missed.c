#include "tools/bareprof/pack/missed.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/pack/program.h"
#include "tools/serial-decode/array.h"

#define MAX_PATHS_SHOWN 20

/* A listed folder is packed to any depth if it is small, which saves a run for each level. */
#define SMALL_TREE_BYTES   (96 * MIB)
#define SMALL_TREE_ENTRIES 10000
#define LARGE_FOLDER_BYTES (256 * MIB)
#define ANY_DEPTH          INT16_MAX

void missed_add(struct missed_list *list, const struct note_missed *note, size_t size)
{
	if (note->what == MISSED_SYSTEM_CALL)
		arrput(list->calls, note->number);
	else if (note->what == MISSED_PATH && size > sizeof(*note) && note->name[0] == '/')
		arrput(list->paths, format_text("%.*s", (int)(size - sizeof(*note)), note->name));
}

static bool is_listing(const char *path)
{
	return path[strlen(path) - 1] == '/';
}

/* bareprof's own results and temporary files are no input, and differ from run to run. */
static bool is_own_file(const char *name)
{
	return fnmatch(".bareprof-*", name, 0) == 0 || fnmatch("*.pmclog*", name, 0) == 0;
}

/*
 * Goes through what the guest lacks in a folder, down to `depth`, and with `pack` packs it.
 * Returns its size, counting a page for each entry; stops early once that passes `limit`.
 */
static uint64_t visit_folder(char *folder, int depth, uint64_t limit, bool pack)
{
	FTS *tree = fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     NULL);
	uint64_t size = 0;

	for (FTSENT *found; tree && size <= limit && (found = fts_read(tree));) {
		bool left_out = is_own_file(found->fts_name) || pack_is_generated(found->fts_path);

		if (left_out || found->fts_level >= depth)
			fts_set(tree, found, FTS_SKIP);
		if (left_out || found->fts_info == FTS_DP || found->fts_errno ||
		    !pack_lacks(found->fts_path))
			continue;
		size += max_u64((uint64_t)found->fts_statp->st_size,
				SMALL_TREE_BYTES / SMALL_TREE_ENTRIES);
		if (pack)
			pack_path(found->fts_path);
	}
	if (tree)
		fts_close(tree);
	return size;
}

static bool pack_if_within(char *folder, int depth, uint64_t limit)
{
	if (visit_folder(folder, depth, limit, false) > limit)
		return false;
	visit_folder(folder, depth, UINT64_MAX, true);
	return true;
}

/* An interpreter stops at its first missing module, so each would otherwise cost a boot. */
static void pack_neighbours(const char *path)
{
	char *folder = format_text("%.*s", (int)(basename(path) - path), path);

	if (!fnmatch("/usr/lib/*/*", path, 0) || !fnmatch("/usr/share/*/*", path, 0))
		pack_if_within(folder, ANY_DEPTH, SMALL_TREE_BYTES);
	free(folder);
}

static void pack_missed(char *path)
{
	if (!pack_path(path))
		return;
	if (!is_listing(path))
		pack_neighbours(path);
	else if (!pack_if_within(path, ANY_DEPTH, SMALL_TREE_BYTES))
		pack_if_within(path, 1, LARGE_FOLDER_BYTES);
}

static bool host_has_more(char *path)
{
	return is_listing(path) ? visit_folder(path, 1, 0, false) : pack_lacks(path);
}

bool missed_pack(const struct missed_list *list)
{
	size_t before = pack_count();

	ARRAY_FOREACH(path, list->paths)
		if (host_has_more(*path))
			pack_missed(*path);
	program_pack_dependencies();
	return pack_count() > before;
}

void missed_report_paths(const struct missed_list *list)
{
	size_t count = 0;

	ARRAY_FOREACH(path, list->paths) {
		if (!host_has_more(*path))
			continue;
		if (!count++)
			say("the program missed files that this host has, which may change what it "
			    "does; add them with --file or --auto-files:");
		if (count <= MAX_PATHS_SHOWN)
			say("  %s%s", *path,
			    is_listing(*path) ? " (listed, but not all there)" : "");
	}
	if (count > MAX_PATHS_SHOWN)
		say("  and %zu more", count - MAX_PATHS_SHOWN);
}

void missed_report_calls(const struct missed_list *list)
{
	static const char *const names[] = {
#include "system_call_names.h"
	};

	ARRAY_FOREACH(number, list->calls)
		say("the system call %s (%u) is not implemented; the program got ENOSYS",
		    *number < COUNT_OF(names) && names[*number] ? names[*number] : "of this number",
		    *number);
}

void missed_free(struct missed_list *list)
{
	ARRAY_FOREACH(path, list->paths)
		free(*path);
	arrfree(list->paths);
	arrfree(list->calls);
}
