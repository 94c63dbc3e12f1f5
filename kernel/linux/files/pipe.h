/* A buffer between writers and readers: a pipe, or one direction of a socket pair. */
#pragma once

#include "kernel/linux/files/file.h"

#define PIPE_ORDER    4
#define PIPE_CAPACITY (PAGE_SIZE << PIPE_ORDER)

struct pipe {
	struct channel channel;
	unsigned readers, writers;
	unsigned read_opens, write_opens; /* ever */
	uint64_t head, tail;              /* bytes written and read so far */
	char *ring;                       /* NULL until the first write */
};

extern const struct file_operations pipe_operations;

long pipe_read(struct pipe *pipe, struct transfer *transfer);

/* Returns -EPIPE without a signal; pipe_signal adds that to a result. */
long pipe_write(struct pipe *pipe, struct transfer *transfer);
long pipe_signal(long result);

unsigned pipe_poll_read(const struct pipe *pipe);
unsigned pipe_poll_write(const struct pipe *pipe);

/* Takes NULL too. */
void pipe_free(struct pipe *pipe);
