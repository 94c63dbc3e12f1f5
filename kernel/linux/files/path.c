/* Path lookup, one component at a time, with symbolic links expanded in place. */
#include "kernel/linux/files/path.h"

#include "kernel/linux/files/file.h"
#include "kernel/linux/files/host.h"

#define MAX_LINKS 40

static long find_start(struct lookup *lookup, int base, const char *path)
{
	struct file *file = descriptor_file(base);

	if (*path == '/')
		lookup->node = root_folder();
	else if (base == AT_FDCWD)
		lookup->node = current_process()->directory;
	else if (file)
		lookup->node = file->node;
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

/* Looks up the next component of `*path` in lookup->node, and advances `*path` past it. */
static long step(struct lookup *lookup, char **path)
{
	struct node *folder = lookup->node;
	size_t length = 0;

	if (!S_ISDIR(folder->mode))
		return -ENOTDIR;
	for (; **path && **path != '/'; length++) {
		if (length == NAME_MAX)
			return -ENAMETOOLONG;
		lookup->name[length] = *(*path)++;
	}
	lookup->name[length] = '\0';
	lookup->folder = folder;
	lookup->entry = NULL;
	if (lookup->name[0] == '.' && (length == 1 || (length == 2 && lookup->name[1] == '.'))) {
		lookup->node = length == 1 ? folder : folder_parent(folder);
		return lookup->node ? 0 : -ENOENT;
	}
	if (folder->refresh)
		folder->refresh(folder, lookup->name);
	lookup->entry = folder_find(folder, lookup->name);
	lookup->node = lookup->entry ? lookup->entry->node : NULL;
	return 0;
}

/* Puts the target of the link at lookup->node in front of `*rest`, which lies in `buffer`. */
static long follow(struct lookup *lookup, char buffer[PATH_MAX], char **rest)
{
	const struct node *link = lookup->node;
	size_t rest_size = strlen(*rest) + 1;

	lookup->entry = NULL;
	if (link->find_target) {
		lookup->node = link->find_target(link);
		return lookup->node ? 0 : -ENOENT;
	}
	if (link->size + rest_size > PATH_MAX)
		return -ENAMETOOLONG;
	memmove(buffer + link->size, *rest, rest_size);
	*rest = memcpy(buffer, link->target, link->size);
	lookup->node = link->target[0] == '/' ? root_folder() : lookup->folder;
	return 0;
}

long path_walk(struct lookup *lookup, int base, char path[PATH_MAX], unsigned flags)
{
	char *rest = path;
	unsigned links = 0;
	long error = *path || flags & PATH_EMPTY ? find_start(lookup, base, path) : -ENOENT;

	lookup->folder = NULL;
	lookup->entry = NULL;
	lookup->wants_folder = false;
	while (!error && *(rest = skip_slashes(rest))) {
		error = step(lookup, &rest);
		if (error)
			break;
		lookup->wants_folder = *rest == '/';
		if (!lookup->node) {
			if (flags & PATH_MAY_BE_NEW && !*skip_slashes(rest))
				return 0;
			missed_path(lookup->folder, lookup->name, *skip_slashes(rest) ? rest : "");
			return -ENOENT;
		}
		if (S_ISLNK(lookup->node->mode) && (*rest || flags & PATH_FOLLOW))
			error = ++links > MAX_LINKS ? -ELOOP : follow(lookup, path, &rest);
	}
	return !error && lookup->wants_folder && !S_ISDIR(lookup->node->mode) ? -ENOTDIR : error;
}

long path_find(struct lookup *lookup, int base, uint64_t path_address, unsigned flags)
{
	char path[PATH_MAX];
	long length = copy_string_in(path, path_address, sizeof(path));

	return length < 0 ? length : path_walk(lookup, base, path, flags);
}

long lookup_check_new(const struct lookup *lookup, uint32_t mode)
{
	if (lookup->node)
		return -EEXIST;
	if (!folder_parent(lookup->folder) || (lookup->wants_folder && !S_ISDIR(mode)))
		return -ENOENT;
	return lookup->folder->generated ? -EACCES : 0;
}

void lookup_link(const struct lookup *lookup, struct node *node)
{
	host_load_tree(node);
	folder_add(lookup->folder, lookup->name, node)->fresh = true;
	node_touch(lookup->folder);
}
