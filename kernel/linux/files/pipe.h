/* A buffer between writers and readers: a pipe, or one direction of a socket pair. */
#pragma once

#include "kernel/linux/files/file.h"

#define PIPE_ORDER    4
#define PIPE_CAPACITY (PAGE_SIZE << PIPE_ORDER)

struct pipe {
	struct channel channel;
	unsigned readers, writers;
	unsigned read_opens, write_opens; /* totals, which closing does not reduce */
	uint64_t head, tail;              /* bytes written and read so far */
	char *ring;                       /* NULL until the first write */
	bool has_packets;                 /* it uses `packets` and not `ring`; see packet.h */
	TAILQ_HEAD(, packet) packets;
};

extern const struct file_operations pipe_operations;

/* Waits until the pipe has data or has no writers left. */
static inline long pipe_await(struct pipe *pipe, const struct transfer *transfer)
{
	long error = 0;

	while (!error && pipe->head == pipe->tail && pipe->writers)
		error = transfer->nonblocking ? -EAGAIN
					      : wait_on(&pipe->channel.readers, TASK_FOREVER);
	if (pipe->head != pipe->tail || !pipe->writers)
		wake_one(&pipe->channel.readers);
	return error;
}

/* pipe_peek leaves the bytes in the pipe. */
long pipe_read(struct pipe *pipe, struct transfer *transfer);
long pipe_peek(struct pipe *pipe, struct transfer *transfer);

/* pipe_write raises no signal. pipe_signal raises SIGPIPE if `result` is -EPIPE. */
long pipe_write(struct pipe *pipe, struct transfer *transfer);
long pipe_signal(long result);

unsigned pipe_poll_read(const struct pipe *pipe);
unsigned pipe_poll_write(const struct pipe *pipe);

/* It accepts NULL. */
void pipe_free(struct pipe *pipe);
