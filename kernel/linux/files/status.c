/* File attributes. A file has a single timestamp. */
#include <asm/stat.h>
#include <asm/statfs.h>
#include <linux/magic.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/files/path.h"

#define DEVICE         1
#define SECTOR_SIZE    512
#define ACCESS_EXECUTE 1
#define TIME_NOW       ((1L << 30) - 1) /* in place of utimensat's nanoseconds */
#define TIME_UNCHANGED ((1L << 30) - 2)
#define STATFS_VALID   0x20 /* f_flags is filled in */
#define STAT_FLAGS     (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE)

/* A folder reports one link, which tells `find` not to infer its subfolders from the count. */
static struct stat status_of(const struct node *node)
{
	uint64_t seconds = (uint64_t)node->modified.tv_sec, ns = (uint64_t)node->modified.tv_nsec;
	uint64_t size = S_ISDIR(node->mode) ? PAGE_SIZE : node->size;
	uint64_t allocated =
		S_ISREG(node->mode) ? contents_allocated(node) : align_up(size, PAGE_SIZE);

	return (struct stat){
		.st_dev = DEVICE,
		.st_ino = node->number,
		.st_nlink = (node->name_count + node->unseen_names) ?: !S_ISREG(node->mode),
		.st_mode = node->mode,
		.st_uid = node->owner.user,
		.st_gid = node->owner.group,
		.st_rdev = node->device,
		.st_size = (long)size,
		.st_blksize = PAGE_SIZE,
		.st_blocks = (long)(allocated / SECTOR_SIZE),
		.st_atime = seconds,
		.st_atime_nsec = ns,
		.st_mtime = seconds,
		.st_mtime_nsec = ns,
		.st_ctime = seconds,
		.st_ctime_nsec = ns,
	};
}

static long status_out(const struct node *node, uint64_t address)
{
	struct stat status = status_of(node);

	return copy_out(address, &status, sizeof(status));
}

long sys_newfstatat(int base, uint64_t path, uint64_t address, int flags)
{
	struct lookup lookup;

	if (flags & ~STAT_FLAGS)
		return -EINVAL;
	return path_find(&lookup, base, path, path_flags(flags))
		       ?: status_out(lookup.node, address);
}

long sys_fstat(int number, uint64_t address)
{
	struct file *file = descriptor_file(number);

	return file ? status_out(file->node, address) : -EBADF;
}

long sys_statx(int base, uint64_t path, int flags, unsigned wanted, uint64_t address)
{
	struct lookup lookup;
	long error = wanted & STATX__RESERVED || flags & ~STAT_FLAGS
			     ? -EINVAL
			     : path_find(&lookup, base, path, path_flags(flags));

	if (error)
		return error;
	struct stat status = status_of(lookup.node);
	struct statx_timestamp time = {.tv_sec = (long)status.st_mtime,
				       .tv_nsec = (uint32_t)status.st_mtime_nsec};
	struct statx extended = {
		.stx_mask = STATX_BASIC_STATS,
		.stx_blksize = PAGE_SIZE,
		.stx_nlink = (uint32_t)status.st_nlink,
		.stx_mode = (uint16_t)status.st_mode,
		.stx_uid = status.st_uid,
		.stx_gid = status.st_gid,
		.stx_ino = status.st_ino,
		.stx_size = (uint64_t)status.st_size,
		.stx_blocks = (uint64_t)status.st_blocks,
		.stx_atime = time,
		.stx_ctime = time,
		.stx_mtime = time,
		.stx_rdev_major = (uint8_t)(status.st_rdev >> 8),
		.stx_rdev_minor = (uint8_t)status.st_rdev,
		.stx_dev_minor = DEVICE,
	};

	return copy_out(address, &extended, sizeof(extended));
}

static long file_system_out(uint64_t address)
{
	struct statfs status = {
		.f_type = TMPFS_MAGIC,
		.f_bsize = PAGE_SIZE,
		.f_frsize = PAGE_SIZE,
		.f_blocks = (long)(memory_total() / PAGE_SIZE),
		.f_bfree = (long)(memory_free() / PAGE_SIZE),
		.f_bavail = (long)(memory_free() / PAGE_SIZE),
		.f_namelen = NAME_MAX,
		.f_flags = STATFS_VALID,
	};

	return copy_out(address, &status, sizeof(status));
}

long sys_statfs(uint64_t path, uint64_t address)
{
	struct lookup lookup;

	return path_find(&lookup, AT_FDCWD, path, PATH_FOLLOW) ?: file_system_out(address);
}

long sys_fstatfs(int number, uint64_t address)
{
	return descriptor_file(number) ? file_system_out(address) : -EBADF;
}

long sys_faccessat2(int base, uint64_t path, int wanted, int flags)
{
	struct lookup lookup;
	long error = path_find(&lookup, base, path, path_flags(flags));

	if (error || !(wanted & ACCESS_EXECUTE) || S_ISDIR(lookup.node->mode))
		return error;
	return lookup.node->mode & EXECUTABLE ? 0 : -EACCES;
}

static long set_mode(struct node *node, uint32_t mode)
{
	node->mode = (node->mode & S_IFMT) | (mode & PERMISSIONS);
	return 0;
}

long sys_fchmodat(int base, uint64_t path, uint32_t mode)
{
	struct lookup lookup;

	return path_find(&lookup, base, path, PATH_FOLLOW) ?: set_mode(lookup.node, mode);
}

long sys_fchmod(int number, uint32_t mode)
{
	struct file *file = descriptor_file(number);

	return file && !(file->flags & O_PATH) ? set_mode(file->node, mode) : -EBADF;
}

/* Only root may give a file away. A program's set-ID bits do not survive a change of owner. */
static long set_owner(struct node *node, uint32_t user, uint32_t group)
{
	uint32_t caller = current_owner().user;

	if (caller && user != NO_ID && (user != caller || node->owner.user != caller))
		return -EPERM;
	node->owner.user = user == NO_ID ? node->owner.user : user;
	node->owner.group = group == NO_ID ? node->owner.group : group;
	if (!S_ISDIR(node->mode))
		node->mode &= ~(uint32_t)(S_ISUID | (node->mode & S_IXGRP ? S_ISGID : 0));
	return 0;
}

long sys_fchownat(int base, uint64_t path, uint32_t user, uint32_t group, int flags)
{
	struct lookup lookup;

	if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return -EINVAL;
	return path_find(&lookup, base, path, path_flags(flags))
		       ?: set_owner(lookup.node, user, group);
}

long sys_fchown(int number, uint32_t user, uint32_t group)
{
	struct file *file = descriptor_file(number);

	return file && !(file->flags & O_PATH) ? set_owner(file->node, user, group) : -EBADF;
}

/* A null path stands for the descriptor's own file. */
static long set_time(int base, uint64_t path, struct timespec time, int flags)
{
	struct file *file = descriptor_file(base);
	struct lookup lookup = {.node = file ? file->node : NULL};
	long error = path ? path_find(&lookup, base, path, path_flags(flags)) : file ? 0 : -EBADF;

	if (error || time.tv_nsec == TIME_UNCHANGED)
		return error;
	if (time.tv_nsec == TIME_NOW)
		node_touch(lookup.node);
	else if ((uint64_t)time.tv_nsec < NS_PER_SECOND)
		lookup.node->modified = time;
	else
		return -EINVAL;
	return 0;
}

long sys_utimensat(int base, uint64_t path, uint64_t address, int flags)
{
	struct timespec times[2] = {[1].tv_nsec = TIME_NOW};

	if (address && copy_in(times, address, sizeof(times)))
		return -EFAULT;
	return set_time(base, path, times[1], flags);
}
