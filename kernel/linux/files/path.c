#include "kernel/linux/files/path.h"

#include "kernel/linux/files/file.h"
#include "kernel/linux/process/process.h"

#define MAX_LINKS 40

static long find_start(struct place *place, int base, const char *path)
{
	struct file *file = descriptor_file(base);

	if (*path == '/')
		place->node = root_folder();
	else if (base == AT_FDCWD)
		place->node = current_process()->directory;
	else if (file)
		place->node = file->node;
	else
		return -EBADF;
	return 0;
}

static char *skip_slashes(char *path)
{
	while (*path == '/')
		path++;
	return path;
}

/* Goes from place->node to the first name in `*path`, and leaves `*path` directly after it. */
static long step(struct place *place, char **path)
{
	struct node *folder = place->node;
	size_t length = 0;

	if (!S_ISDIR(folder->mode))
		return -ENOTDIR;
	for (; **path && **path != '/'; length++) {
		if (length == NAME_MAX)
			return -ENAMETOOLONG;
		place->name[length] = *(*path)++;
	}
	place->name[length] = '\0';
	place->folder = folder;
	place->entry = NULL;
	if (place->name[0] == '.' && (length == 1 || (length == 2 && place->name[1] == '.'))) {
		place->node = length == 1 ? folder : folder_parent(folder);
		return place->node ? 0 : -ENOENT;
	}
	if (folder->refresh)
		folder->refresh(folder, place->name);
	place->entry = folder_find(folder, place->name);
	place->node = place->entry ? place->entry->node : NULL;
	return 0;
}

/* Puts the target of the link at place->node in front of `*rest`, which lies in `buffer`. */
static long follow(struct place *place, char buffer[PATH_MAX], char **rest)
{
	const struct node *link = place->node;
	size_t rest_size = strlen(*rest) + 1;

	place->entry = NULL;
	if (link->find_target) {
		place->node = link->find_target(link);
		return place->node ? 0 : -ENOENT;
	}
	if (link->size + rest_size > PATH_MAX)
		return -ENAMETOOLONG;
	memmove(buffer + link->size, *rest, rest_size);
	*rest = memcpy(buffer, link->target, link->size);
	place->node = link->target[0] == '/' ? root_folder() : place->folder;
	return 0;
}

long path_walk(struct place *place, int base, char path[PATH_MAX], unsigned flags)
{
	char *rest = path;
	unsigned links = 0;
	long error = *path || flags & PATH_EMPTY ? find_start(place, base, path) : -ENOENT;

	place->folder = NULL;
	place->entry = NULL;
	place->wants_folder = false;
	while (!error && *(rest = skip_slashes(rest))) {
		error = step(place, &rest);
		if (error)
			break;
		place->wants_folder = *rest == '/';
		if (!place->node) {
			if (flags & PATH_MAY_BE_NEW && !*skip_slashes(rest))
				return 0;
			missed_path(place->folder, place->name, *skip_slashes(rest) ? rest : "");
			return -ENOENT;
		}
		if (S_ISLNK(place->node->mode) && (*rest || flags & PATH_FOLLOW))
			error = ++links > MAX_LINKS ? -ELOOP : follow(place, path, &rest);
	}
	return !error && place->wants_folder && !S_ISDIR(place->node->mode) ? -ENOTDIR : error;
}

long path_find(struct place *place, int base, uint64_t path_address, unsigned flags)
{
	char path[PATH_MAX];
	long length = copy_string_in(path, path_address, sizeof(path));

	return length < 0 ? length : path_walk(place, base, path, flags);
}

long place_check_new(const struct place *place, uint32_t mode)
{
	if (place->node)
		return -EEXIST;
	if (!folder_parent(place->folder) || (place->wants_folder && !S_ISDIR(mode)))
		return -ENOENT;
	return place->folder->generated ? -EACCES : 0;
}

void place_name(const struct place *place, struct node *node)
{
	folder_add(place->folder, place->name, node)->fresh = true;
	node_touch(place->folder);
}
