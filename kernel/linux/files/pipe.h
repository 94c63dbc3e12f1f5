/* A buffer between writers and readers. */
#pragma once

#include "kernel/linux/files/file.h"

struct pipe {
	struct channel channel;
	unsigned readers, writers;
	unsigned read_opens, write_opens; /* totals, which closing does not reduce */
	uint64_t head, tail;              /* bytes written and read so far */
	char *ring;                       /* NULL until the first write */
	size_t capacity;                  /* a power of two */
};

extern const struct file_operations pipe_operations;

/* Returns where the next bytes go, and in `room` how many fit there in one piece. */
char *pipe_space(struct pipe *pipe, size_t *room);

/* F_GETPIPE_SZ and F_SETPIPE_SZ. */
long pipe_control(struct file *file, int command, uint32_t size);

/* Raises SIGPIPE if `result` is -EPIPE, and returns `result`. */
long pipe_signal(long result);

unsigned pipe_poll_write(const struct pipe *pipe);

/* It accepts NULL. */
void pipe_free(struct pipe *pipe);
