/* Open files, and the descriptors that name them. */
#pragma once

#include <linux/poll.h>

#include "kernel/linux/files/node.h"
#include "kernel/linux/process/process.h"

#define MAX_DESCRIPTORS 65536
#define AT_POSITION     (-1L) /* in place of an offset: the file's own position */
#define POLL_READABLE   (POLLIN | POLLRDNORM)
#define POLL_WRITABLE   (POLLOUT | POLLWRNORM)

struct file;

/* Any operation may be NULL. `read` and `write` return 0 or an error, and advance the transfer. */
struct file_operations {
	long (*open)(struct file *file);
	void (*close)(struct file *file); /* also after an `open` that failed */
	long (*read)(struct file *file, struct transfer *transfer);
	long (*write)(struct file *file, struct transfer *transfer);
	void (*fetch)(void); /* requests input from the host before a poll for reading */
	/* Returns the POLL bits that are set, and adds the file's change count to `changes`. */
	unsigned (*poll)(struct file *file, uint64_t *changes);
	size_t (*unread)(struct file *file);
	long (*control)(unsigned request, uint64_t address); /* its own requests of ioctl */
	bool seekable;
};

extern const struct file_operations no_operations, regular_operations, zero_operations;

struct file {
	const struct file_operations *operations;
	struct node *node;
	unsigned references;
	int flags; /* O_ bits */
	int owner; /* who gets SIGIO from a socket, as kill would name them, or 0 */
	uint64_t position;
	void *state;                /* private to the operations */
	LIST_HEAD(, watch) watches; /* by epoll */
};

struct descriptor {
	struct file *file;
	bool close_on_exec;
};

static inline bool file_reads(const struct file *file)
{
	return (file->flags & O_ACCMODE) != O_WRONLY;
}

static inline bool file_writes(const struct file *file)
{
	return (file->flags & O_ACCMODE) != O_RDONLY;
}

/* descriptor.c. All descriptors are the current process's. */

/* These find the lowest free descriptor from `lowest` on. The second gives it to the file. */
long descriptor_lowest_free(unsigned lowest);
long descriptor_install(struct file *file, unsigned lowest, bool close_on_exec);

/* Opens a node, and returns the lowest free descriptor. Takes over a reference to the node. */
long descriptor_open(struct node *node, int flags);

/* Creates a node without a name, and opens it in the same way. */
long descriptor_open_unnamed(const struct file_operations *operations, uint32_t mode, int flags);

/* Copies two descriptors to the program. If either is an error or the copy fails, closes both. */
long descriptor_pair_out(uint64_t address, long first, long second);

/* Returns NULL if it is not open. Use file_get to keep the file across a sleep. */
static inline struct file *descriptor_file(int number)
{
	struct process *process = current_process();

	return (unsigned)number < process->descriptor_room ? process->descriptors[number].file
							   : NULL;
}

long descriptor_close(int number);
void descriptors_inherit(struct process *child);
void descriptors_close_on_exec(void);
void descriptors_close_all(void);

static inline struct file *file_get(struct file *file)
{
	file->references++;
	return file;
}

void file_free(struct file *file);

static inline void file_put(struct file *file)
{
	DEBUG_ASSERT(file->references);
	if (unlikely(!--file->references))
		file_free(file);
}

/* io.c: reads or writes, and returns what the system call would. */
long file_transfer(struct file *file, struct transfer *transfer, bool writing, long offset);

/* Returns `error` unless the descriptor names a regular file or a folder. */
long file_check_stored(int number, long error);

/* seal.c: F_ADD_SEALS and F_GET_SEALS. */
long seal_control(struct file *file, int command, uint32_t seals);

/* poll.c */

/* A file's poll operation calls this for every channel that its answer depends on. */
static inline void channel_poll(struct channel *channel, uint64_t *changes)
{
	*changes += channel->changes;
	wait_subscribe(&channel->waiters);
}

static inline long channel_wait(struct channel *channel, const struct transfer *transfer)
{
	return transfer->nonblocking ? -EAGAIN : wait_on(&channel->waiters, TASK_FOREVER);
}

/* Returns those of the `wanted` POLL bits that are set. */
unsigned file_poll(struct file *file, unsigned wanted, uint64_t *changes);

/* Calls `scan` until it returns nonzero. A mask at `mask_address` applies during the wait. */
long poll_until(long (*scan)(void *context), void *context, uint64_t deadline,
		uint64_t mask_address);

/* epoll.c */
void epoll_forget(struct file *file);

/* lock.c */
long lock_control(struct file *file, int command, uint64_t address);

/* `owner` is a process or an open file. */
void locks_release(struct node *node, const void *owner);

/* stdio.c */

/* Opens descriptors 0 to 2. */
void stdio_start(const struct plan *plan);

/* Returns the time at which a thread waiting for standard input must poll the host again. */
uint64_t input_next_poll(void);
