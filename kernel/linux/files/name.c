/* System calls that create, rename and remove directory entries. */
#include <linux/fs.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/path.h"
#include "kernel/linux/process/process.h"

/* Takes over the caller's reference. */
static long name_node(int base, uint64_t path, struct node *node)
{
	struct lookup lookup;
	long error = path_find(&lookup, base, path, PATH_MAY_BE_NEW)
			     ?: lookup_check_new(&lookup, node->mode);

	if (!error)
		lookup_link(&lookup, node);
	node_put(node);
	return error;
}

static long make_node(int base, uint64_t path, uint32_t type, uint32_t mode)
{
	return name_node(base, path, node_create_owned(type | (mode & PERMISSIONS)));
}

long sys_mkdirat(int base, uint64_t path, uint32_t mode)
{
	return make_node(base, path, S_IFDIR, mode);
}

long sys_mknodat(int base, uint64_t path, uint32_t mode)
{
	uint32_t type = mode & S_IFMT ?: S_IFREG;

	return S_ISREG(type) || S_ISFIFO(type) ? make_node(base, path, type, mode) : -EPERM;
}

long sys_symlinkat(uint64_t target_address, int base, uint64_t path)
{
	char target[PATH_MAX];
	long length = copy_string_in(target, target_address, sizeof(target));

	if (length <= 0)
		return length ?: -ENOENT;
	struct node *link = node_create_link(target);

	link->owner = current_owner();
	return name_node(base, path, link);
}

long sys_linkat(int old_base, uint64_t old_path, int base, uint64_t path, int flags)
{
	struct lookup old;
	long error = path_find(
		&old, old_base, old_path,
		path_flags(flags | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW)));

	if (error || flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
		return error ?: -EINVAL;
	if (S_ISDIR(old.node->mode))
		return -EPERM;
	return old.node->generated ? -EXDEV : name_node(base, path, node_get(old.node));
}

/* Checks that the name can be removed. `folder` says whether the call expects a folder. */
static long check_removal(const struct lookup *lookup, bool folder)
{
	if (S_ISDIR(lookup->node->mode) != folder)
		return folder ? -ENOTDIR : -EISDIR;
	if (!lookup->entry)
		return -EINVAL;
	if (lookup->folder->generated || lookup->node->generated)
		return -EACCES;
	if (lookup->node->refresh)
		lookup->node->refresh(lookup->node, NULL);
	return RB_EMPTY(&lookup->node->entries) ? 0 : -ENOTEMPTY;
}

static void remove_name(const struct lookup *lookup)
{
	node_touch(lookup->folder);
	entry_remove(lookup->entry);
}

long sys_unlinkat(int base, uint64_t path, int flags)
{
	struct lookup lookup;

	if (flags & ~AT_REMOVEDIR)
		return -EINVAL;
	long error =
		path_find(&lookup, base, path, 0) ?: check_removal(&lookup, flags & AT_REMOVEDIR);

	if (!error)
		remove_name(&lookup);
	return error;
}

static bool contains(const struct node *outer, struct node *folder)
{
	while (folder && folder != outer && folder != root_folder())
		folder = folder_parent(folder);
	return folder == outer;
}

static long check_movable(const struct lookup *lookup)
{
	if (!lookup->entry)
		return lookup->node ? -EBUSY : -ENOENT;
	return lookup->folder->generated || lookup->node->generated ? -EXDEV : 0;
}

static long exchange(const struct lookup *first, const struct lookup *second)
{
	if (first->node == second->node)
		return 0;
	if (contains(first->node, second->folder) || contains(second->node, first->folder))
		return -EINVAL;
	node_get(first->node);
	node_get(second->node);
	remove_name(first);
	remove_name(second);
	lookup_link(first, second->node);
	lookup_link(second, first->node);
	node_put(first->node);
	node_put(second->node);
	return 0;
}

long sys_renameat2(int old_base, uint64_t old_path, int base, uint64_t path, int flags)
{
	struct lookup old, new;

	if (flags && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE)
		return -EINVAL;
	long error = path_find(&old, old_base, old_path, 0) ?: check_movable(&old) ?: path_find(&new, base, path, PATH_MAY_BE_NEW);

	if (!error && flags == RENAME_EXCHANGE)
		return check_movable(&new) ?: exchange(&old, &new);
	if (error || (new.node == old.node && !flags))
		return error;
	if (S_ISDIR(old.node->mode) && contains(old.node, new.folder))
		return -EINVAL;
	error = new.node && !flags ? check_removal(&new, S_ISDIR(old.node->mode))
				   : lookup_check_new(&new, old.node->mode);
	if (error)
		return error;
	if (new.node)
		remove_name(&new);
	lookup_link(&new, old.node);
	remove_name(&old);
	return 0;
}

static const char *link_text(const struct node *link, char buffer[PATH_MAX])
{
	const struct node *target = link->find_target ? link->find_target(link) : NULL;

	return target ? node_describe(target, buffer) : link->target;
}

long sys_readlinkat(int base, uint64_t path, uint64_t address, int room)
{
	char buffer[PATH_MAX];
	struct lookup lookup;
	long error = room <= 0 ? -EINVAL : path_find(&lookup, base, path, PATH_EMPTY);

	if (error)
		return error;
	if (!S_ISLNK(lookup.node->mode))
		return -EINVAL;
	const char *target = link_text(lookup.node, buffer);

	if (!target)
		return -ENOENT;
	size_t size = strnlen(target, (size_t)room);

	return copy_out(address, target, size) ?: (long)size;
}
