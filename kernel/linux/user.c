/* Copies strings and I/O buffers between the kernel and the program. */
#include "kernel/linux/user.h"

#include <linux/uio.h>

/* Strings are copied in small aligned steps, so that no page past the end is touched. */
#define STRING_STEP 64

long copy_string_in(char *to, uint64_t from, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t step = min_u64(STRING_STEP - (from + done) % STRING_STEP, size - done);

		if (copy_in(to + done, from + done, step))
			return -EFAULT;
		size_t length = strnlen(to + done, step);

		done += length;
		if (length < step)
			return (long)done;
	}
	return -ENAMETOOLONG;
}

static long next_buffer(struct transfer *transfer)
{
	struct iovec buffer;

	if (!transfer->count || copy_in(&buffer, transfer->vector, sizeof(buffer)))
		return -EFAULT;
	if ((long)buffer.iov_len < 0)
		return -EINVAL;
	if (!user_range((uint64_t)buffer.iov_base, buffer.iov_len))
		return -EFAULT;
	transfer->address = (uint64_t)buffer.iov_base;
	transfer->size = buffer.iov_len;
	transfer->vector += sizeof(buffer);
	transfer->count--;
	return 0;
}

long transfer_vector(struct transfer *transfer, uint64_t vector, uint64_t count)
{
	struct transfer probe = {.vector = vector, .count = count};

	*transfer = probe;
	if (count > UIO_MAXIOV)
		return -EINVAL;
	while (probe.count) {
		long error = next_buffer(&probe);

		if (error)
			return error;
		transfer->left = min_u64(transfer->left + probe.size, TRANSFER_MAX);
	}
	return 0;
}

ALWAYS_INLINE size_t move(struct transfer *transfer, char *bytes, size_t size, bool giving)
{
	size_t moved = 0;

	size = min_u64(size, transfer->left);
	while (moved < size) {
		if (unlikely(!transfer->size && next_buffer(transfer)))
			break;
		size_t step = min_u64(size - moved, transfer->size);
		void *buffer = (void *)transfer->address;
		size_t missing = giving ? copy_checked(buffer, bytes + moved, step)
					: copy_checked(bytes + moved, buffer, step);

		moved += step - missing;
		if (unlikely(missing))
			break;
		transfer->address += step;
		transfer->size -= step;
	}
	transfer->done += moved;
	transfer->offset += moved;
	transfer->left -= moved;
	if (unlikely(moved < size)) {
		transfer->faulted = true;
		transfer->left = 0;
	}
	return moved;
}

size_t transfer_give(struct transfer *transfer, const void *from, size_t size)
{
	return move(transfer, (char *)from, size, true);
}

size_t transfer_take(struct transfer *transfer, void *to, size_t size)
{
	return move(transfer, to, size, false);
}
