/*
 * The guest follows symbolic links and ".." itself, and asks for one name at a time. So the host
 * never follows a link, and a path's text tells where it leads.
 */
#include "tools/bareprof/pack/served.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/lib/array.h"
#include "tools/lib/claims.h"
#include "tools/lib/intern.h"

/* A span is empty until the guest first asks for it. */
struct served {
	struct packed file;
	struct plan_span data; /* the contents, the listing, or the target */
	struct plan_span image;
};

/* An element of a hash map. The root's path is empty. */
struct path {
	char *key;
	uint32_t number;     /* in `files`, or 0 if nothing is there */
	bool is_settled;     /* `number` is known */
	const char **packed; /* the names in this folder that lead to packed files */
};

static struct writer *window;
static const struct input *standard_input;
static bool is_sealed;
static struct served *files;
static struct path *paths;
static struct file_numbers *linked_files;

/* Finds or adds a path's record. The pointer is valid only until another path is added. */
static struct path *path_record(const char *path)
{
	if (shgeti(paths, path) < 0)
		shputs(paths, ((struct path){.key = (char *)intern_text(path)}));
	return shgetp(paths, path);
}

static void list_in_parents(const char *packed)
{
	char *path = format_text("%s", packed);
	bool is_new = true;

	for (char *slash; is_new && (slash = strrchr(path, '/'));) {
		*slash = '\0';
		struct path *folder = path_record(path);

		is_new = !folder->packed;
		arrput(folder->packed, intern_text(slash + 1));
	}
	free(path);
}

static uint32_t add_file(struct packed file)
{
	uint32_t number = file.name_count > 1 ? hmget(linked_files, file.identity) : 0;
	struct served served = {.file = file};

	if (number) {
		free(file.source);
		return number;
	}
	if (S_ISLNK(file.mode))
		served.data = put_string(window, file.source);
	arrput(files, served);
	number = (uint32_t)arrlenu(files) - 1;
	if (file.name_count > 1)
		hmput(linked_files, file.identity, number);
	return number;
}

static struct packed plain_folder(const char *path)
{
	return (struct packed){.key = (char *)path, .mode = S_IFDIR | 0755, .name_count = 1};
}

void served_start(struct writer *writer, const struct input *input, bool packed_only)
{
	window = writer;
	standard_input = input;
	is_sealed = packed_only;
	list_in_parents("/tmp/."); /* the guest has these folders in any case */
	list_in_parents("/var/tmp/.");
	for (size_t i = 0; i < pack_count(); i++)
		list_in_parents(pack_entry(i)->key);
	add_file((struct packed){0});
	add_file(plain_folder(""));
	add_file((struct packed){.mode = S_IFREG});
}

bool served_hides(const char *path)
{
	return !fnmatch(".bareprof-*", basename(path), 0) || is_claimed_output(path);
}

/* The file systems of /proc and /sys may be mounted anywhere. */
static bool is_ordinary(const char *path)
{
	struct statfs system;

	return !pack_is_generated(path) && fnmatch("/dev/*", path, 0) &&
	       statfs(path, &system) == 0 && system.f_type != PROC_SUPER_MAGIC &&
	       system.f_type != SYSFS_MAGIC;
}

/* Whether the host's own folder is shown at a path. */
static bool shows_host_folder(const char *path)
{
	char real[PATH_MAX];

	if (is_sealed || !*path)
		return !is_sealed;
	return realpath(path, real) && strcmp(real, path) == 0 && is_ordinary(path);
}

static bool find_on_host(const char *path, struct stat *status)
{
	char *folder = format_text("%.*s", (int)(basename(path) - path - 1), path);
	bool exists = shows_host_folder(folder) && lstat(path, status) == 0;

	free(folder);
	if (exists && S_ISREG(status->st_mode))
		return is_ordinary(path) && !served_hides(path);
	return exists &&
	       (S_ISLNK(status->st_mode) || (S_ISDIR(status->st_mode) && !pack_is_generated(path)));
}

static struct packed copy_of(struct packed file)
{
	file.source = file.source ? format_text("%s", file.source) : NULL;
	return file;
}

static uint32_t look_up(const struct path *path)
{
	const struct packed *packed = pack_find(path->key);
	struct stat status;

	if (packed)
		return pack_is_left_out(packed) ? 0 : add_file(copy_of(*packed));
	if (find_on_host(path->key, &status) && (!path->packed || S_ISDIR(status.st_mode)))
		return add_file(packed_from(path->key, path->key, &status));
	return path->packed ? add_file(plain_folder(path->key)) : 0;
}

static uint32_t number_at(const char *text)
{
	struct path *path = path_record(text);

	if (!path->is_settled)
		path->number = look_up(path);
	path->is_settled = true;
	return path->number;
}

/* Returns the number of what has this name in a folder, or 0. */
static uint32_t find(uint32_t folder, const char *name)
{
	if (!*name || !strcmp(name, ".") || !strcmp(name, "..") ||
	    (strchr(name, '/') && (folder != HOST_ROOT || strcmp(name, "dev/shm") != 0)))
		return 0;
	return number_at(intern_format("%s/%s", files[folder].file.key, name));
}

/* Completes an entry that has its name. */
static bool describe(uint32_t folder, struct host_entry *entry)
{
	entry->file = find(folder, entry->name);
	const struct served *served = &files[entry->file];

	entry->mode = served->file.mode;
	entry->name_count = served->file.name_count;
	entry->modified = served->file.modified.tv_sec;
	entry->modified_ns = (uint32_t)served->file.modified.tv_nsec;
	entry->data =
		S_ISLNK(entry->mode) ? served->data : (struct plan_span){.size = served->file.size};
	return entry->file;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns a sorted array of interned names, in which some may be repeated. */
static const char **names_in(const char *folder)
{
	const char **packed = path_record(folder)->packed, **names = NULL;
	DIR *listing = shows_host_folder(folder) ? opendir(*folder ? folder : "/") : NULL;

	ARRAY_FOREACH(name, packed)
		arrput(names, *name);
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		arrput(names, intern_text(entry->d_name));
	if (listing)
		closedir(listing);
	ARRAY_SORT(names, compare_names);
	return names;
}

static void put_listing(uint32_t folder)
{
	const char **names = names_in(files[folder].file.key);
	struct host_entry *entries = NULL;

	ARRAY_FOREACH(name, names) {
		struct host_entry entry = {0};

		snprintf(entry.name, sizeof(entry.name), "%s", *name);
		if ((name == names || name[-1] != *name) && describe(folder, &entry))
			arrput(entries, entry);
	}
	files[folder].data = put_bytes(window, entries, arrlenu(entries) * sizeof(*entries));
	arrfree(entries);
	arrfree(names);
}

/* If a link or a device has taken the file's place since it was looked up, it is not read. */
static void put_contents(struct served *served)
{
	const char *source = served->file.source;
	int from = open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (from < 0)
		return;
	if (fstat(from, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_dev == served->file.identity.device) {
		claim_input(source);
		served->data = put_pages(window, from, 0, (uint64_t)status.st_size, source);
		served->file.size = served->data.size;
	}
	close(from);
}

static struct plan_span data_of(uint32_t number)
{
	if (files[number].data.offset)
		return files[number].data;
	if (number == HOST_INPUT_FILE)
		files[number].data = put_pages(window, standard_input->file, standard_input->offset,
					       standard_input->size, "standard input");
	else if (S_ISDIR(files[number].file.mode))
		put_listing(number);
	else
		put_contents(&files[number]);
	return files[number].data;
}

static struct plan_span image_of(struct served *served)
{
	if (!served->image.offset && served->file.source) {
		struct plan_image image = put_image(window, served->file.source);

		served->image = put_bytes(window, &image, image.build_id_size ? sizeof(image) : 0);
	}
	return served->image;
}

void served_prepare_packed(void)
{
	for (size_t i = 0; i < pack_count(); i++) {
		uint32_t number = number_at(pack_entry(i)->key);

		if (S_ISREG(files[number].file.mode) && data_of(number).offset)
			image_of(&files[number]);
	}
}

enum host_result served_answer(struct host_call *call)
{
	uint32_t number = call->file, kind = call->kind;
	mode_t type = kind == HOST_FIND || kind == HOST_LIST ? S_IFDIR : S_IFREG;
	struct host_entry entry = call->entry;

	if (number >= arrlenu(files) || (files[number].file.mode & S_IFMT) != type)
		return HOST_DENIED;
	if (kind == HOST_IMAGE) {
		call->data = image_of(&files[number]);
		return call->data.size ? HOST_DONE : HOST_ABSENT;
	}
	if (kind != HOST_FIND) {
		call->data = data_of(number);
		return call->data.offset ? HOST_DONE : HOST_DENIED;
	}
	entry.name[sizeof(entry.name) - 1] = '\0';
	bool is_found = describe(number, &entry);

	call->entry = entry;
	return is_found ? HOST_DONE : HOST_ABSENT;
}

void served_pack(void)
{
	for (size_t i = 0; i < shlenu(paths); i++) {
		const struct served *served = &files[paths[i].number];

		if (!paths[i].number || pack_find(paths[i].key))
			continue;
		struct packed file = copy_of(served->file);

		file.key = paths[i].key;
		file.is_unread = S_ISREG(file.mode) && !served->data.offset;
		pack_put(file);
	}
}
