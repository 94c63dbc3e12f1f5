/* Pipes and FIFOs, which hold their bytes in a ring buffer. */
#include "kernel/linux/files/pipe.h"

#include "kernel/linux/calls.h"

#define FIRST_CAPACITY (64 * KIB)
#define MAX_CAPACITY   MIB /* Linux's default for fs.pipe-max-size */

static size_t used(const struct pipe *pipe)
{
	return pipe->head - pipe->tail;
}

/* Copies bytes to the reader without consuming them, and returns the offset after the last. */
ALWAYS_INLINE uint64_t give(const struct pipe *pipe, struct transfer *transfer)
{
	uint64_t next = pipe->tail;

	while (transfer->left && next != pipe->head) {
		size_t at = next & (pipe->capacity - 1);

		next += transfer_give(transfer, pipe->ring + at,
				      min_u64(pipe->head - next, pipe->capacity - at));
	}
	return next;
}

/* Waits until the pipe has data or has no writers left. */
ALWAYS_INLINE long pipe_await(struct pipe *pipe, const struct transfer *transfer)
{
	long error = 0;

	while (!error && !used(pipe) && pipe->writers)
		error = transfer->nonblocking ? -EAGAIN
					      : wait_on(&pipe->channel.readers, TASK_FOREVER);
	if (used(pipe) || !pipe->writers)
		wake_one(&pipe->channel.readers);
	return error;
}

static long pipe_read(struct pipe *pipe, struct transfer *transfer)
{
	long error = pipe_await(pipe, transfer);

	if (error || !used(pipe))
		return error;
	pipe->tail = give(pipe, transfer);
	channel_changed(&pipe->channel);
	return 0;
}

static char *ring_create(size_t capacity)
{
	return need(pages_alloc((unsigned)__builtin_ctzll(capacity / PAGE_SIZE)));
}

char *pipe_space(struct pipe *pipe, size_t *room)
{
	size_t at = pipe->head & (pipe->capacity - 1);

	if (unlikely(!pipe->ring))
		pipe->ring = ring_create(pipe->capacity);
	*room = pipe->capacity - max_u64(used(pipe), at);
	return pipe->ring + at;
}

static long pipe_write(struct pipe *pipe, struct transfer *transfer)
{
	/* POSIX requires a write of up to PIPE_BUF bytes to be atomic. */
	size_t least = transfer->left <= PIPE_BUF ? transfer->left : 1;
	long error = 0;

	while (transfer->left && !error) {
		size_t room = pipe->capacity - used(pipe);

		if (!pipe->readers)
			return -EPIPE;
		if (room < min_u64(least, transfer->left)) {
			error = channel_wait(&pipe->channel, transfer);
			continue;
		}
		char *space = pipe_space(pipe, &room);

		pipe->head += transfer_take(transfer, space, room);
		channel_changed(&pipe->channel);
	}
	return error;
}

long pipe_signal(long result)
{
	if (unlikely(result == -EPIPE)) {
		siginfo_t info = signal_from_here(SIGPIPE, SI_USER);

		signal_thread(current_thread(), &info);
	}
	return result;
}

static unsigned pipe_poll_read(const struct pipe *pipe)
{
	return (used(pipe) ? POLL_READABLE : 0U) |
	       (!pipe->writers && pipe->write_opens ? POLLHUP : 0U);
}

unsigned pipe_poll_write(const struct pipe *pipe)
{
	return (used(pipe) + PIPE_BUF <= pipe->capacity ? POLL_WRITABLE : 0U) |
	       (pipe->readers ? 0U : POLLERR);
}

static void set_capacity(struct pipe *pipe, size_t capacity)
{
	if (pipe->ring) {
		char *ring = ring_create(capacity);
		struct transfer transfer = transfer_kernel(ring, capacity, 0);

		give(pipe, &transfer);
		pages_put(pipe->ring);
		pipe->ring = ring;
		pipe->head = transfer.done;
		pipe->tail = 0;
	}
	pipe->capacity = capacity;
	channel_changed(&pipe->channel);
}

/* The standard streams look like pipes too, but have no ring to resize. */
long pipe_control(struct file *file, int command, uint32_t size)
{
	struct pipe *pipe = file->node->pipe;
	size_t capacity = PAGE_SIZE;

	if (!S_ISFIFO(file->node->mode) || file->flags & O_PATH)
		return -EBADF;
	if (command == F_GETPIPE_SZ)
		return (long)(pipe ? pipe->capacity : FIRST_CAPACITY);
	if (size > (pipe ? MAX_CAPACITY : FIRST_CAPACITY))
		return size > BIT(31) ? -EINVAL : -EPERM;
	if (!pipe)
		return FIRST_CAPACITY;
	while (capacity < size)
		capacity *= 2;
	if (capacity < used(pipe))
		return -EBUSY;
	set_capacity(pipe, capacity);
	return (long)capacity;
}

void pipe_free(struct pipe *pipe)
{
	if (pipe && pipe->ring)
		pages_put(pipe->ring);
	heap_free(pipe);
}

/* Opening one end of a FIFO blocks until the other end is opened. */
static long end_open(struct file *file)
{
	struct pipe *pipe = file->node->pipe = file->node->pipe ?: NEW(struct pipe);
	const unsigned *other_opens = file_reads(file) ? &pipe->write_opens : &pipe->read_opens;
	long error = 0;

	pipe->capacity = pipe->capacity ?: FIRST_CAPACITY;
	pipe->readers += file_reads(file);
	pipe->read_opens += file_reads(file);
	pipe->writers += file_writes(file);
	pipe->write_opens += file_writes(file);
	channel_changed(&pipe->channel);
	if (!file->node->name_count || (pipe->readers && pipe->writers))
		return 0;
	if (file->flags & O_NONBLOCK)
		return file_reads(file) ? 0 : -ENXIO;
	for (unsigned seen = *other_opens; !error && *other_opens == seen;)
		error = wait_on(&pipe->channel.waiters, TASK_FOREVER);
	return error;
}

static void end_close(struct file *file)
{
	struct pipe *pipe = file->node->pipe;

	pipe->readers -= file_reads(file);
	pipe->writers -= file_writes(file);
	if (!pipe->readers && !pipe->writers) {
		pipe->tail = pipe->head;
		pipe->write_opens = 0;
	}
	channel_changed(&pipe->channel);
}

static long end_read(struct file *file, struct transfer *transfer)
{
	return pipe_read(file->node->pipe, transfer);
}

static long end_write(struct file *file, struct transfer *transfer)
{
	return pipe_signal(pipe_write(file->node->pipe, transfer));
}

/* An end sees only the other end's work as a change, so its own raises no edge in epoll. */
static unsigned end_poll(struct file *file, uint64_t *changes)
{
	struct pipe *pipe = file->node->pipe;

	wait_subscribe(&pipe->channel.waiters);
	if (file_reads(file))
		*changes += pipe->head + 2UL * pipe->write_opens - pipe->writers;
	if (file_writes(file))
		*changes += pipe->tail + pipe->capacity + 2UL * pipe->read_opens - pipe->readers;
	return (file_reads(file) ? pipe_poll_read(pipe) : 0) |
	       (file_writes(file) ? pipe_poll_write(pipe) : 0);
}

static size_t end_unread(struct file *file)
{
	return used(file->node->pipe);
}

const struct file_operations pipe_operations = {
	.open = end_open,
	.close = end_close,
	.read = end_read,
	.write = end_write,
	.poll = end_poll,
	.unread = end_unread,
};

long sys_pipe2(uint64_t address, int flags)
{
	if (flags & ~(O_CLOEXEC | O_NONBLOCK))
		return -EINVAL;
	struct node *node = node_create(S_IFIFO | S_IRUSR | S_IWUSR);
	long reader = descriptor_open(node_get(node), flags | O_RDONLY);

	return descriptor_pair_out(address, reader, descriptor_open(node, flags | O_WRONLY));
}
