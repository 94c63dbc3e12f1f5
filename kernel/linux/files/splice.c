/*
 * splice and tee, which copy between the ring of a pipe and another file. An attempt never sleeps,
 * so the ring cannot change under it. If it moves nothing, the thread waits for either file.
 */
#include "kernel/linux/calls.h"
#include "kernel/linux/files/pipe.h"

#define SPLICE_F_NONBLOCK 0x2U
#define SPLICE_F_ALL      0xfU
#define AT_END            (-ENODATA) /* poll_until would take a result of 0 to mean "wait" */

struct splice_end {
	struct file *file;
	long offset;
};

struct splice {
	struct splice_end from, to;
	size_t size;
	bool keeps_input, nonblocking;
};

static struct pipe *pipe_of(const struct file *file)
{
	return file->operations == &pipe_operations ? file->node->pipe : NULL;
}

static long move(struct splice_end *end, char *bytes, size_t size, bool writing)
{
	struct transfer transfer = transfer_kernel(bytes, size, 0);

	transfer.nonblocking = true;
	long result = file_transfer(end->file, &transfer, writing, end->offset);

	if (result > 0 && end->offset != AT_POSITION)
		end->offset += result;
	return result;
}

static long drain(struct splice *splice, struct pipe *pipe)
{
	long result = pipe->writers ? -EAGAIN : AT_END;
	size_t done = 0, size = min_u64(splice->size, pipe->head - pipe->tail);

	while (done < size) {
		size_t at = (pipe->tail + done) & (pipe->capacity - 1);

		result = move(&splice->to, pipe->ring + at,
			      min_u64(size - done, pipe->capacity - at), true);
		if (result <= 0)
			break;
		done += (size_t)result;
	}
	if (done && !splice->keeps_input) {
		pipe->tail += done;
		channel_changed(&pipe->channel);
	}
	return (long)done ?: result;
}

static long fill(struct splice *splice, struct pipe *pipe)
{
	if (!pipe->readers)
		return pipe_signal(-EPIPE);
	if (!pipe_poll_write(pipe))
		return -EAGAIN;
	size_t room;
	char *space = pipe_space(pipe, &room);
	long result = move(&splice->from, space, min_u64(splice->size, room), false);

	if (result > 0) {
		pipe->head += (size_t)result;
		channel_changed(&pipe->channel);
	}
	return result ?: AT_END;
}

/* Polling a file subscribes to its changes. Returns whether that file makes the call fail. */
static bool refuses_to_wait(struct file *file, unsigned wanted)
{
	uint64_t changes = 0;

	return !file_poll(file, wanted | POLLERR | POLLHUP, &changes) && file->flags & O_NONBLOCK;
}

static long attempt(void *context)
{
	struct splice *splice = context;
	struct pipe *from = pipe_of(splice->from.file);
	long result = from ? drain(splice, from) : fill(splice, pipe_of(splice->to.file));

	if (result != -EAGAIN || splice->nonblocking ||
	    refuses_to_wait(splice->from.file, POLLIN) || refuses_to_wait(splice->to.file, POLLOUT))
		return result;
	return 0;
}

/* An eventfd and its like have no type, and hold no bytes that could be moved. */
static bool has_bytes(const struct file *file)
{
	return file->node->mode & S_IFMT;
}

static long run(struct splice *splice, unsigned flags)
{
	struct file *from = splice->from.file, *to = splice->to.file;

	if (!file_reads(from) || !file_writes(to))
		return -EBADF;
	if (flags & ~SPLICE_F_ALL || from->node == to->node || !from->operations->read ||
	    !has_bytes(from) || !has_bytes(to) || (!pipe_of(from) && !pipe_of(to)) ||
	    (to->flags & O_APPEND && !pipe_of(to)))
		return -EINVAL;
	splice->nonblocking = flags & SPLICE_F_NONBLOCK;
	file_get(from);
	file_get(to);
	long result = splice->size ? poll_until(attempt, splice, TASK_FOREVER, 0) : 0;

	file_put(from);
	file_put(to);
	return result == AT_END ? 0 : result == -ERESTARTNOHAND ? -ERESTARTSYS : result;
}

static long end_in(struct splice_end *end, int number, uint64_t offset_at)
{
	*end = (struct splice_end){descriptor_file(number), AT_POSITION};
	if (!end->file || end->file->flags & O_PATH)
		return -EBADF;
	if (!offset_at)
		return 0;
	if (!end->file->operations->seekable)
		return S_ISFIFO(end->file->node->mode) ? -ESPIPE : -EINVAL;
	return copy_in(&end->offset, offset_at, sizeof(end->offset))
		       ?: (end->offset < 0 ? -EINVAL : 0);
}

long sys_splice(int from, uint64_t from_at, int to, uint64_t to_at, size_t size, unsigned flags)
{
	struct splice splice = {.size = size};
	long result = end_in(&splice.from, from, from_at) ?: end_in(&splice.to, to, to_at) ?: run(&splice, flags);

	if (result < 0)
		return result;
	return copy_out_optional(from_at, &splice.from.offset, sizeof(long))
		       ?: copy_out_optional(to_at, &splice.to.offset, sizeof(long)) ?: result;
}

long sys_tee(int from, int to, size_t size, unsigned flags)
{
	struct splice splice = {.size = size, .keeps_input = true};
	long error = end_in(&splice.from, from, 0) ?: end_in(&splice.to, to, 0);

	if (error || !pipe_of(splice.from.file) || !S_ISFIFO(splice.to.file->node->mode))
		return error ?: -EINVAL;
	return run(&splice, flags);
}
