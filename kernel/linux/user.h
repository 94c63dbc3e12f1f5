/* Access to the current process's memory. A copy may take page faults, but never sleeps. */
#pragma once

#include "arch/x86/copy.h"
#include "kernel/linux/abi.h"

static inline bool user_range(uint64_t address, uint64_t size)
{
	return address <= USER_END && size <= USER_END - address;
}

/* These return 0 or -EFAULT. */
static inline long copy_in(void *to, uint64_t from, size_t size)
{
	return user_range(from, size) && !copy_checked(to, (const void *)from, size) ? 0 : -EFAULT;
}

static inline long copy_out(uint64_t to, const void *from, size_t size)
{
	return user_range(to, size) && !copy_checked((void *)to, from, size) ? 0 : -EFAULT;
}

/* Does nothing if `to` is null, which is how a program declines a result. */
static inline long copy_out_optional(uint64_t to, const void *from, size_t size)
{
	return to ? copy_out(to, from, size) : 0;
}

/* Returns the string's length, -EFAULT, or -ENAMETOOLONG with the first `size` bytes copied. */
long copy_string_in(char *to, uint64_t from, size_t size);

/* The buffers of one read or write, and its progress through them. */
struct transfer {
	uint64_t address, size; /* what remains of the current buffer */
	uint64_t vector, count; /* the program's iovecs that follow it */
	size_t left, done;
	uint64_t offset; /* in the file; advances with `done` */
	bool faulted;    /* a buffer was inaccessible, and `left` is now 0 */
	bool nonblocking;
};

/* Linux's limit on one transfer. */
#define TRANSFER_MAX UINT64_C(0x7ffff000)

static inline struct transfer transfer_kernel(const void *buffer, size_t size, uint64_t offset)
{
	return (struct transfer){
		.address = (uint64_t)buffer, .size = size, .left = size, .offset = offset};
}

static inline long transfer_buffer(struct transfer *transfer, uint64_t address, size_t size)
{
	*transfer = transfer_kernel((void *)address, min_u64(size, TRANSFER_MAX), 0);
	return user_range(address, size) ? 0 : -EFAULT;
}

long transfer_vector(struct transfer *transfer, uint64_t vector, uint64_t count);

/* These copy up to `size` bytes to or from the buffers, and return the number copied. */
size_t transfer_give(struct transfer *transfer, const void *from, size_t size);
size_t transfer_take(struct transfer *transfer, void *to, size_t size);

/* Returns the result of the system call. Partial progress takes precedence over `error`. */
static inline long transfer_result(const struct transfer *transfer, long error)
{
	if (transfer->done)
		return (long)transfer->done;
	return transfer->faulted ? -EFAULT : error;
}
