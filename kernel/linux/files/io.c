/* Reading, writing and seeking. */
#include <linux/fadvise.h>
#include <linux/falloc.h>
#include <linux/fs.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/files/host.h"
#include "kernel/linux/files/path.h"

/* These flags of preadv2 change nothing for files in memory. */
#define IDLE_FLAGS (RWF_HIPRI | RWF_DSYNC | RWF_SYNC)

static long regular_read(struct file *file, struct transfer *transfer)
{
	contents_read(file->node, transfer);
	return 0;
}

static long regular_write(struct file *file, struct transfer *transfer)
{
	if (file->flags & O_APPEND)
		transfer->offset = file->node->size;
	if (unlikely(node_is_sealed(file->node, WRITE_SEALS, transfer->offset + transfer->left)))
		return -EPERM;
	return contents_write(file->node, transfer);
}

static size_t regular_unread(struct file *file)
{
	return file->node->size - min_u64(file->position, file->node->size);
}

const struct file_operations regular_operations = {
	.read = regular_read,
	.write = regular_write,
	.unread = regular_unread,
	.seekable = true,
};

ALWAYS_INLINE long transfer_at(struct file *file, struct transfer *transfer, bool writing,
			       long offset)
{
	if (file && offset != AT_POSITION && S_ISFIFO(file->node->mode))
		return -ESPIPE;
	if (!file || !(writing ? file_writes(file) : file_reads(file)))
		return -EBADF;
	long (*operation)(struct file *, struct transfer *) =
		writing ? file->operations->write : file->operations->read;

	if (unlikely(!operation))
		return file->flags & O_PATH        ? -EBADF
		       : S_ISDIR(file->node->mode) ? -EISDIR
						   : -EINVAL;
	if (offset != AT_POSITION && !file->operations->seekable)
		return -ESPIPE;
	if (offset < AT_POSITION)
		return -EINVAL;
	/* On a socket, an empty write may be a packet. */
	if (unlikely(!transfer->left) && !(writing && S_ISSOCK(file->node->mode)))
		return 0;
	transfer->offset = offset == AT_POSITION ? file->position : (uint64_t)offset;
	transfer->nonblocking |= (file->flags & O_NONBLOCK) != 0;
	long error = operation(file_get(file), transfer);

	if (offset == AT_POSITION)
		file->position = transfer->offset;
	file_put(file);
	return transfer_result(transfer, error);
}

long file_transfer(struct file *file, struct transfer *transfer, bool writing, long offset)
{
	return transfer_at(file, transfer, writing, offset);
}

ALWAYS_INLINE long move_buffer(int number, uint64_t address, size_t size, bool writing, long offset)
{
	struct transfer transfer;

	return transfer_buffer(&transfer, address, size)
		       ?: transfer_at(descriptor_file(number), &transfer, writing, offset);
}

static long move_vector(int number, uint64_t vector, uint64_t count, bool writing, long offset)
{
	struct transfer transfer;

	if (!descriptor_file(number))
		return -EBADF;
	return transfer_vector(&transfer, vector, count)
		       ?: file_transfer(descriptor_file(number), &transfer, writing, offset);
}

long sys_read(int number, uint64_t address, size_t size)
{
	return move_buffer(number, address, size, false, AT_POSITION);
}

long sys_write(int number, uint64_t address, size_t size)
{
	return move_buffer(number, address, size, true, AT_POSITION);
}

long sys_pread64(int number, uint64_t address, size_t size, long offset)
{
	return offset < 0 ? -EINVAL : move_buffer(number, address, size, false, offset);
}

long sys_pwrite64(int number, uint64_t address, size_t size, long offset)
{
	return offset < 0 ? -EINVAL : move_buffer(number, address, size, true, offset);
}

long sys_preadv(int number, uint64_t vector, uint64_t count, long offset)
{
	return offset < 0 ? -EINVAL : move_vector(number, vector, count, false, offset);
}

long sys_pwritev(int number, uint64_t vector, uint64_t count, long offset)
{
	return offset < 0 ? -EINVAL : move_vector(number, vector, count, true, offset);
}

/* The fifth argument is the high half of the offset, which only 32-bit programs use. */
long sys_preadv2(int number, uint64_t vector, uint64_t count, long offset, long high, int flags)
{
	(void)high;
	return flags & ~IDLE_FLAGS ? -EOPNOTSUPP
				   : move_vector(number, vector, count, false, offset);
}

long sys_pwritev2(int number, uint64_t vector, uint64_t count, long offset, long high, int flags)
{
	(void)high;
	return flags & ~IDLE_FLAGS ? -EOPNOTSUPP : move_vector(number, vector, count, true, offset);
}

long sys_lseek(int number, long offset, unsigned whence)
{
	struct file *file = descriptor_file(number);

	if (!file || file->flags & O_PATH)
		return -EBADF;
	if (!file->operations->seekable && !S_ISDIR(file->node->mode))
		return -ESPIPE;
	uint64_t position = (uint64_t)offset, size = file->node->size;

	if (whence == SEEK_DATA && position < size)
		position = contents_skip_hole(file->node, position);
	if ((whence == SEEK_DATA || whence == SEEK_HOLE) && position >= size)
		return -ENXIO;
	if (whence == SEEK_CUR)
		position += file->position;
	else if (whence == SEEK_END)
		position += size;
	else if (whence == SEEK_HOLE)
		position = contents_skip_data(file->node, position);
	if (whence > SEEK_MAX || (long)position < 0)
		return -EINVAL;
	file->position = position;
	return (long)position;
}

/* Writes a regular file's bytes from offset `*from`, advances that, and returns the count. */
static long send_pages(struct file *to, long to_offset, const struct node *node, uint64_t *from,
		       size_t size)
{
	size_t done = 0;

	while (done < size && *from < node->size) {
		const char *page = contents_page(node, *from);
		size_t within = *from % PAGE_SIZE;
		size_t step = min_u64(min_u64(size - done, node->size - *from), PAGE_SIZE - within);
		struct transfer transfer = transfer_kernel(page + within, step, 0);

		pages_get(page); /* the file may shrink while the write waits */
		long result = file_transfer(to, &transfer, true,
					    to_offset < 0 ? to_offset : to_offset + (long)done);

		pages_put(page);
		if (result <= 0)
			return (long)done ?: result;
		done += (size_t)result;
		*from += (size_t)result;
	}
	return (long)done;
}

long sys_copy_file_range(int from_number, uint64_t from_address, int to_number, uint64_t to_address,
			 size_t size)
{
	struct file *from = descriptor_file(from_number), *to = descriptor_file(to_number);
	long to_offset = AT_POSITION;

	if (!from || !to || !file_reads(from) || !file_writes(to))
		return -EBADF;
	if (from->operations != &regular_operations)
		return -EINVAL;
	uint64_t offset = from->position;

	if ((from_address && copy_in(&offset, from_address, sizeof(offset))) ||
	    (to_address && copy_in(&to_offset, to_address, sizeof(to_offset))))
		return -EFAULT;
	if ((long)offset < 0 || (to_address && to_offset < 0))
		return -EINVAL;
	size = min_u64(min_u64(size, TRANSFER_MAX),
		       from->node->size - min_u64(offset, from->node->size));
	long result = send_pages(file_get(to), to_offset, file_get(from)->node, &offset, size);

	if (!from_address)
		from->position = offset;
	file_put(from);
	file_put(to);
	to_offset += result > 0 ? result : 0;
	return copy_out_optional(from_address, &offset, sizeof(offset))
		       ?: copy_out_optional(to_address, &to_offset, sizeof(to_offset)) ?: result;
}

static long resize(struct node *node, long size)
{
	if (S_ISDIR(node->mode))
		return -EISDIR;
	if (size < 0 || !S_ISREG(node->mode) || node->generated)
		return -EINVAL;
	if ((uint64_t)size > FILE_MAX_SIZE)
		return -EFBIG;
	if (node_is_sealed(node, (uint64_t)size < node->size ? F_SEAL_SHRINK : 0, (uint64_t)size))
		return -EPERM;
	contents_resize(node, (uint64_t)size);
	return 0;
}

long sys_ftruncate(int number, long size)
{
	struct file *file = descriptor_file(number);

	return !file ? -EBADF : !file_writes(file) ? -EINVAL : resize(file->node, size);
}

long sys_truncate(uint64_t path, long size)
{
	struct lookup lookup;

	return path_find(&lookup, AT_FDCWD, path, PATH_FOLLOW) ?: host_load(lookup.node) ?: resize(lookup.node, size);
}

static long punch_hole(struct node *node, uint64_t start, uint64_t end)
{
	if (!S_ISREG(node->mode) || node->generated)
		return S_ISFIFO(node->mode) ? -ESPIPE : -ENODEV;
	if (node_is_sealed(node, WRITE_SEALS, 0))
		return -EPERM;
	contents_punch_hole(node, start, end);
	return 0;
}

long sys_fallocate(int number, int mode, long offset, long size)
{
	struct file *file = descriptor_file(number);
	long end;

	if (!file || !file_writes(file))
		return -EBADF;
	if (offset < 0 || size <= 0)
		return -EINVAL;
	if (__builtin_add_overflow(offset, size, &end))
		return -EFBIG;
	if (mode == (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE))
		return punch_hole(file->node, (uint64_t)offset, (uint64_t)end);
	if (mode & ~FALLOC_FL_KEEP_SIZE)
		return -EOPNOTSUPP;
	return mode || (uint64_t)end <= file->node->size ? 0 : resize(file->node, end);
}

/* Flushes and hints have no effect on files in memory, but are errors on a pipe or a socket. */
long file_check_stored(int number, long error)
{
	const struct file *file = descriptor_file(number);

	if (!file || file->flags & O_PATH)
		return -EBADF;
	return S_ISREG(file->node->mode) || S_ISDIR(file->node->mode) ? 0 : error;
}

long sys_sync_file_range(int number, long offset, long size, unsigned flags)
{
	if (offset < 0 || size < 0 || flags & ~(unsigned)SYNC_FILE_RANGE_WRITE_AND_WAIT)
		return -EINVAL;
	return file_check_stored(number, -ESPIPE);
}

long sys_fadvise64(int number, long offset, long size, unsigned advice)
{
	(void)offset;
	return file_check_stored(number, -ESPIPE)
		       ?: (size < 0 || advice > POSIX_FADV_NOREUSE ? -EINVAL : 0);
}
