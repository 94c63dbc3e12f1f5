/*
 * Guesses which other files the program will need, from the folders and types of those it missed.
 */
#include "tools/bareprof/pack/folders.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/lib/array.h"
#include "tools/lib/claims.h"

#define SMALL_TREE_BYTES   (96 * MIB)
#define LARGE_FOLDER_BYTES (256 * MIB)
#define ANY_DEPTH          INT16_MAX

/* Each entry counts as at least this many bytes, so that a search of many small files ends too. */
#define WANTED_ENTRY_BYTES (SMALL_TREE_BYTES / 10000)
#define OTHER_ENTRY_BYTES  (SMALL_TREE_BYTES / 100000)

struct selection {
	const char *folder;
	int depth;
	const char *kind; /* the extension of the files to take, or NULL for all */
};

struct remembered {
	char *key;
	unsigned value;
};

/* Returns a file's extension, or NULL for code, which is costly: it needs libraries and tables. */
static const char *kind_of(const char *name, const struct stat *status)
{
	const char *dot = strrchr(name, '.');

	if (!S_ISREG(status->st_mode) || !fnmatch("*.so", name, 0) || !fnmatch("*.so.*", name, 0))
		return NULL;
	return dot ? dot : status->st_mode & S_IXUSR ? NULL : "";
}

/* bareprof's own results and temporary files are no input, and differ from run to run. */
static bool is_left_out(const FTSENT *found, struct selection selection)
{
	return !fnmatch(".bareprof-*", found->fts_name, 0) ||
	       !fnmatch("*.pmclog*", found->fts_name, 0) || pack_is_generated(found->fts_path) ||
	       is_claimed_output(found->fts_path) ||
	       (selection.kind && found->fts_level && found->fts_name[0] == '.');
}

/* Returns what an entry adds to the size of the selection. With `pack`, also packs it. */
static uint64_t visit_entry(const FTSENT *found, struct selection selection, bool pack)
{
	struct stat status = *found->fts_statp;

	if (found->fts_info == FTS_SL && stat(found->fts_path, &status) != 0)
		return 0;
	const char *kind = kind_of(found->fts_name, &status);
	if (selection.kind && (!kind || strcmp(kind, selection.kind) != 0))
		return OTHER_ENTRY_BYTES;
	if (!pack_lacks(found->fts_path))
		return 0;
	if (pack)
		pack_path(found->fts_path);
	return max_u64((uint64_t)status.st_size, WANTED_ENTRY_BYTES);
}

/* Returns the size of the selected files that the guest lacks. Stops once that passes `limit`. */
static uint64_t visit(struct selection selection, uint64_t limit, bool pack)
{
	FTS *tree = fts_open((char *[]){(char *)selection.folder, NULL},
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	uint64_t size = 0;

	for (FTSENT *found; tree && size <= limit && (found = fts_read(tree));) {
		bool left_out = is_left_out(found, selection);

		if (left_out || found->fts_level >= selection.depth)
			fts_set(tree, found, FTS_SKIP);
		if (!left_out && found->fts_info != FTS_DP && !found->fts_errno)
			size += visit_entry(found, selection, pack);
	}
	if (tree)
		fts_close(tree);
	return size;
}

bool folder_is_partial(const char *folder)
{
	return visit((struct selection){folder, 1, NULL}, 0, false);
}

/* Stores a nonzero `value` for a selection unless it has one already. Returns the stored value. */
static unsigned remember(struct remembered **map, struct selection selection, unsigned value)
{
	char *key =
		format_text("%d %s//%s", selection.depth, selection.folder, selection.kind ?: "/");

	if (!*map)
		sh_new_strdup(*map);
	if (value && !shget(*map, key))
		shput(*map, key, value);
	value = shget(*map, key);
	free(key);
	return value;
}

/* Uses at most half of the room that is left, so that a guess never exceeds PACK_LIMIT. */
static bool pack_if_within(struct selection selection, uint64_t limit)
{
	static struct remembered *too_large;

	limit = min_u64(limit, pack_room() / 2);
	if (remember(&too_large, selection, 0) ||
	    remember(&too_large, selection, visit(selection, limit, false) > limit))
		return false;
	visit(selection, UINT64_MAX, true);
	return true;
}

void folder_pack_listed(const char *folder)
{
	if (!pack_if_within((struct selection){folder, ANY_DEPTH, NULL}, SMALL_TREE_BYTES))
		pack_if_within((struct selection){folder, 1, NULL}, LARGE_FOLDER_BYTES);
}

/*
 * Returns the length of the deepest folder above `path` where an earlier boot missed this kind of
 * file, or 0. A top-level folder such as /etc counts only if it is the working directory.
 */
static size_t shared_folder(const char *path, const char *kind, unsigned boot)
{
	static struct remembered *first_boots;
	size_t length = 0;

	for (const char *top = strchr(path + 1, '/'), *end = top; end; end = strchr(end + 1, '/')) {
		char *folder = format_text("%.*s", (int)(end - path), path);

		if ((end != top || !strcmp(folder, pack_directory())) &&
		    remember(&first_boots, (struct selection){folder, ANY_DEPTH, kind}, boot) <
			    boot)
			length = strlen(folder);
		free(folder);
	}
	return length;
}

/*
 * Packs nearby files of the same kind, since a compiler reveals only one missing header per boot.
 */
static void pack_kind(const char *path, const char *kind, unsigned boot)
{
	size_t length = shared_folder(path, kind, boot);

	for (bool whole = !length; !whole && path[length];
	     length += 1 + strcspn(path + length + 1, "/")) {
		char *folder = format_text("%.*s", (int)length, path);

		whole = pack_if_within((struct selection){folder, ANY_DEPTH, kind},
				       SMALL_TREE_BYTES);
		if (!whole)
			pack_if_within((struct selection){folder, 1, kind}, SMALL_TREE_BYTES);
		free(folder);
	}
}

void folder_pack_neighbours(const char *path, unsigned boot)
{
	char *folder = format_text("%.*s", (int)(basename(path) - path), path);
	struct stat status;
	const char *kind = stat(path, &status) == 0 ? kind_of(basename(path), &status) : NULL;

	if (!fnmatch("/usr/lib/*/*", path, 0) || !fnmatch("/usr/share/*/*", path, 0))
		pack_if_within((struct selection){folder, ANY_DEPTH, NULL}, SMALL_TREE_BYTES);
	if (kind)
		pack_kind(path, kind, boot);
	free(folder);
}
