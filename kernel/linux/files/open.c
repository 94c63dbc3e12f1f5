/* Opening files, listing folders, and the working directory. */
#include <linux/memfd.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/generated.h"
#include "kernel/linux/files/host.h"
#include "kernel/linux/files/path.h"

#define TYPE_SHIFT 12 /* from st_mode to d_type */

/* What getdents64 returns for each name. */
struct listed_name {
	uint64_t number, next_position;
	uint16_t size;
	uint8_t type;
	char name[NAME_MAX + 1 + sizeof(uint64_t)];
};

static long open_existing(struct node *node, int flags)
{
	bool changing = (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;

	if (flags & O_DIRECTORY && !S_ISDIR(node->mode))
		return -ENOTDIR;
	if (flags & O_PATH)
		return descriptor_open(node_get(node), flags & ~O_ACCMODE);
	if (S_ISLNK(node->mode))
		return -ELOOP;
	if (S_ISSOCK(node->mode) || !(node->mode & S_IFMT))
		return -ENXIO;
	if (S_ISDIR(node->mode) && (changing || flags & O_CREAT))
		return -EISDIR;
	if (node->generated && changing &&
	    (node->operations == &regular_operations || node->operations == &generated_operations))
		return -EACCES;
	if (node->generator)
		return generated_open(node, flags);
	if (flags & O_TRUNC && node->size && node->seals & F_SEAL_SHRINK)
		return -EPERM;
	if (S_ISREG(node->mode) && flags & O_TRUNC)
		contents_resize(node, 0);
	return host_load(node) ?: descriptor_open(node_get(node), flags);
}

static long open_new(const struct lookup *lookup, int flags, uint32_t mode)
{
	long error = lookup_check_new(lookup, mode);

	if (error)
		return error;
	/* Without these flags the program would have kept an existing file, so report the path. */
	if (!(flags & (O_EXCL | O_TRUNC)))
		missed_path(lookup->folder, lookup->name, "");
	struct node *node = node_create_owned(mode);

	lookup_link(lookup, node);
	return descriptor_open(node, flags);
}

long sys_openat(int base, uint64_t path, int flags, uint32_t mode)
{
	bool exclusive = flags & O_CREAT && flags & O_EXCL;
	struct lookup lookup;
	long error = path_find(&lookup, base, path,
			       (flags & O_NOFOLLOW || exclusive ? 0 : PATH_FOLLOW) |
				       (flags & O_CREAT ? PATH_MAY_BE_NEW : 0));

	if (error)
		return error;
	mode = S_IFREG | (mode & PERMISSIONS);
	if (!lookup.node || exclusive)
		return open_new(&lookup, flags, mode);
	if (flags & __O_TMPFILE)
		return S_ISDIR(lookup.node->mode) ? descriptor_open(node_create_owned(mode), flags)
						  : -ENOTDIR;
	return open_existing(lookup.node, flags);
}

long sys_memfd_create(uint64_t name_address, unsigned flags)
{
	char name[NAME_MAX + 1 - (sizeof("memfd:") - 1)];
	long length = copy_string_in(name, name_address, sizeof(name));

	if (flags & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING) || length < 0)
		return length == -EFAULT ? -EFAULT : -EINVAL;
	struct node *node = node_create_owned(S_IFREG);

	node->mode |= EVERYTHING;
	node->is_memfd = true;
	node->seals = flags & MFD_ALLOW_SEALING ? 0 : F_SEAL_SEAL;
	return descriptor_open(node, O_RDWR | (flags & MFD_CLOEXEC ? O_CLOEXEC : 0));
}

/* Returns false if the name does not fit. */
static bool list_name(struct file *file, struct transfer *transfer, const char *name,
		      const struct node *node, uint64_t position)
{
	struct listed_name listed;
	size_t length = strlen(name);

	listed.number = node->number;
	listed.next_position = position + 1;
	listed.size = (uint16_t)align_up(offsetof(struct listed_name, name) + length + 1,
					 sizeof(uint64_t));
	listed.type = (uint8_t)(node->mode >> TYPE_SHIFT);
	memcpy(listed.name, name, length);
	memset(listed.name + length, 0, sizeof(uint64_t));
	if (listed.size > transfer->left ||
	    transfer_give(transfer, &listed, listed.size) < listed.size)
		return false;
	file->position = listed.next_position;
	return true;
}

static long list_folder(struct file *file, struct transfer *transfer)
{
	struct node *folder = file->node, *parent = folder_parent(folder);

	if (!parent)
		return -ENOENT;
	if (folder->from_host && file->position == 0)
		missed_path(folder, "", "");
	if (folder->refresh)
		folder->refresh(folder, NULL);
	if ((file->position == 0 && !list_name(file, transfer, ".", folder, 0)) ||
	    (file->position == 1 && !list_name(file, transfer, "..", parent, 1)))
		return -EINVAL;
	for (struct entry *entry = folder_from(folder, file->position); entry;
	     entry = entry_next(entry))
		if (!list_name(file, transfer, entry->name, entry->node, entry->position))
			return -EINVAL;
	return 0;
}

long sys_getdents64(int number, uint64_t address, unsigned size)
{
	struct file *file = descriptor_file(number);
	struct transfer transfer;

	if (!file || file->flags & O_PATH)
		return -EBADF;
	if (!S_ISDIR(file->node->mode))
		return -ENOTDIR;
	return transfer_buffer(&transfer, address, size)
		       ?: transfer_result(&transfer, list_folder(file, &transfer));
}

static long enter(struct node *folder)
{
	struct process *process = current_process();

	if (!S_ISDIR(folder->mode))
		return -ENOTDIR;
	node_get(folder);
	node_put(process->directory);
	process->directory = folder;
	return 0;
}

long sys_chdir(uint64_t path)
{
	struct lookup lookup;

	return path_find(&lookup, AT_FDCWD, path, PATH_FOLLOW) ?: enter(lookup.node);
}

long sys_fchdir(int number)
{
	struct file *file = descriptor_file(number);

	return file ? enter(file->node) : -EBADF;
}

long sys_getcwd(uint64_t address, size_t room)
{
	char buffer[PATH_MAX];
	const char *path = node_path(current_process()->directory, buffer);

	if (!path)
		return current_process()->directory->name_count ? -ENAMETOOLONG : -ENOENT;
	size_t size = strlen(path) + 1;

	return size > room ? -ERANGE : copy_out(address, path, size) ?: (long)size;
}

long sys_umask(uint32_t mask)
{
	uint32_t old = current_process()->umask;

	current_process()->umask = mask & EVERYTHING;
	return old;
}
