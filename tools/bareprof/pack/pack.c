/* Keeps the table of packed files, and resolves paths in it as the guest will. */
#include "tools/bareprof/pack/pack.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/array.h"
#include "tools/lib/claims.h"

#define MAX_LINKS 40

static struct packed *entries; /* a hash map by path */

size_t pack_count(void)
{
	return shlenu(entries);
}

const struct packed *pack_entry(size_t index)
{
	return &entries[index];
}

static bool holds(const char *guest)
{
	return entries && shgeti(entries, guest) >= 0;
}

const char *pack_directory(void)
{
	static char *directory;

	if (!directory && !(directory = getcwd(NULL, 0)))
		fatal("cannot find the working directory: %s", strerror(errno));
	return directory;
}

static bool is_under(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

bool pack_is_generated(const char *path)
{
	return is_under(path, "/proc") || is_under(path, "/sys") ||
	       (is_under(path, "/dev") && !is_under(path, "/dev/shm"));
}

static char *link_target(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target) - 1);

	if (length < 0)
		fatal("cannot read the link %s: %s", path, strerror(errno));
	return format_text("%.*s", (int)length, target);
}

static bool holds_folder(const char *guest)
{
	return !*guest || (holds(guest) && S_ISDIR(shgets(entries, guest).mode));
}

struct packed packed_from(const char *guest, const char *host, const struct stat *status)
{
	struct packed entry = {.key = (char *)guest,
			       .mode = status->st_mode,
			       .modified = status->st_mtim,
			       .identity = {status->st_dev, status->st_ino},
			       .name_count = 1};

	if (S_ISREG(entry.mode)) {
		entry.source = format_text("%s", host);
		entry.size = (uint64_t)status->st_size;
		entry.name_count = strcmp(guest, host) == 0 ? (uint32_t)status->st_nlink : 1;
	} else if (S_ISLNK(entry.mode)) {
		entry.source = link_target(host);
	}
	return entry;
}

void pack_put(struct packed entry)
{
	if (!entries)
		sh_new_strdup(entries);
	if (holds(entry.key))
		free(shgets(entries, entry.key).source);
	shputs(entries, entry);
}

const struct packed *pack_find(const char *guest)
{
	return holds(guest) ? shgetp(entries, guest) : NULL;
}

/* Applies one component of a path, of `length` bytes, to `at`. The root is "". */
static void step(char at[static PATH_MAX], const char *name, size_t length)
{
	size_t used = strlen(at);

	if (length == 2 && name[0] == '.' && name[1] == '.')
		*(used ? strrchr(at, '/') : at) = '\0';
	else if (length > 1 || (length == 1 && name[0] != '.'))
		snprintf(at + used, PATH_MAX - used, "/%.*s", (int)length, name);
}

/* Follows `path` from the folder `at` as the kernel will, and packs each step. */
static void walk(char at[static PATH_MAX], const char *path, int links)
{
	struct stat status;

	if (*path == '/')
		*at = '\0';
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		step(at, path, length);
		if (!*at || lstat(at, &status) != 0)
			continue;
		if (!holds(at) && !pack_is_generated(at))
			pack_put(packed_from(at, at, &status));
		if (S_ISLNK(status.st_mode) && links < MAX_LINKS) {
			char *target = link_target(at);

			step(at, "..", 2);
			walk(at, target, links + 1);
			free(target);
		}
	}
}

static bool can_pack(const char *path)
{
	char real[PATH_MAX];
	struct stat status;

	if (!realpath(path, real) || stat(real, &status) != 0)
		return false;
	if (pack_is_generated(path) || pack_is_generated(real) ||
	    !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))) {
		errno = ENODEV;
		return false;
	}
	return S_ISDIR(status.st_mode) || access(real, R_OK) == 0;
}

static const char *pack_unclaimed(const char *path)
{
	char at[PATH_MAX] = "";

	if (!can_pack(path))
		return NULL;
	if (*path != '/')
		walk(at, pack_directory(), 0);
	walk(at, path, 0);
	return holds(at) ? shgets(entries, at).key : "/";
}

const char *pack_path(const char *path)
{
	claim_input(path);
	return pack_unclaimed(path);
}

bool pack_is_left_out(const struct packed *entry)
{
	return S_ISREG(entry->mode) && (entry->is_unread || is_claimed_output(entry->source));
}

/* Where `path` leads among the links packed so far. */
static void resolve_in_guest(char at[static PATH_MAX], const char *path, int links)
{
	if (*path == '/')
		*at = '\0';
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		step(at, path, length);
		if (links < MAX_LINKS && holds(at) && S_ISLNK(shgets(entries, at).mode)) {
			const char *target = shgets(entries, at).source;

			step(at, "..", 2);
			resolve_in_guest(at, target, links + 1);
		}
	}
}

bool pack_lacks(const char *path)
{
	char at[PATH_MAX] = "";

	resolve_in_guest(at, path, 0);
	return *at && !holds(at) && can_pack(path);
}

void pack_claim_missed(const char *path)
{
	char at[PATH_MAX] = "";

	resolve_in_guest(at, path, 0);
	claim_input(holds(at) && S_ISREG(shgets(entries, at).mode) ? shgets(entries, at).source
								   : path);
}

/* Devices, sockets and pipes in a folder are left out. */
static void add_tree_entry(const FTSENT *found, const char *guest, bool same_path)
{
	if (found->fts_errno)
		fatal("cannot pack %s: %s", found->fts_path, strerror(found->fts_errno));
	bool stays = holds_folder(guest) || (same_path && holds(guest));
	if (!stays &&
	    (found->fts_info == FTS_D || found->fts_info == FTS_F || found->fts_info == FTS_SL))
		pack_put(packed_from(guest, found->fts_path, found->fts_statp));
	if (found->fts_info == FTS_SL && same_path)
		pack_unclaimed(guest);
}

static void add_tree(char *root, const char *guest_root, bool same_path)
{
	FTS *tree = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	if (!tree)
		fatal("cannot pack %s: %s", root, strerror(errno));
	for (FTSENT *found; (found = fts_read(tree));) {
		const char *rest = found->fts_path + (root[1] ? strlen(root) : !found->fts_level);
		char *guest = format_text("%s%s", guest_root, rest);

		if (pack_is_generated(found->fts_path))
			fts_set(tree, found, FTS_SKIP);
		else
			add_tree_entry(found, guest, same_path);
		free(guest);
	}
	fts_close(tree);
}

/* Packs the host's links above a guest path, since the program's libraries rely on them. */
static void pack_folders_above(const char *guest)
{
	char *folder = format_text("%s/", guest);

	for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
		slash[1] = '\0';
		if (pack_path(folder))
			break;
	}
	free(folder);
}

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void pack_tree(const char *host, const char *guest)
{
	char real[PATH_MAX], at[PATH_MAX] = "";

	if (!can_pack(host) || !realpath(host, real))
		fatal("cannot pack %s: %s", host,
		      errno == ENODEV ? "it is not an ordinary file or folder" : strerror(errno));
	claim_input(real);
	pack_path(".");
	if (guest)
		pack_folders_above(guest);
	else
		pack_path(host);
	resolve_in_guest(at, pack_directory(), 0);
	resolve_in_guest(at, guest ? guest : real, 0);
	if (guest && (guest[strlen(guest) - 1] == '/' || (holds_folder(at) && !is_folder(real))))
		step(at, basename(real), strlen(basename(real)));
	add_tree(real, at, !guest);
}
