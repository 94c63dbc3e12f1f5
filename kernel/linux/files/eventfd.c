/* A counter that threads wake each other with. */
#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"

#define EFD_SEMAPHORE 1
#define MAX_COUNT     (UINT64_MAX - 1)

struct counter {
	struct channel channel;
	uint64_t count;
	bool semaphore;
};

static long counter_read(struct file *file, struct transfer *transfer)
{
	struct counter *counter = file->state;
	long error = transfer->left < sizeof(uint64_t) ? -EINVAL : 0;

	while (!error && !counter->count)
		error = channel_wait(&counter->channel, transfer);
	if (error)
		return error;
	uint64_t taken = counter->semaphore ? 1 : counter->count;

	counter->count -= taken;
	transfer_give(transfer, &taken, sizeof(taken));
	channel_changed(&counter->channel);
	return 0;
}

static long counter_write(struct file *file, struct transfer *transfer)
{
	struct counter *counter = file->state;
	uint64_t added;
	long error = 0;

	if (transfer_take(transfer, &added, sizeof(added)) < sizeof(added) || added > MAX_COUNT)
		error = -EINVAL;
	while (!error && added > MAX_COUNT - counter->count)
		error = channel_wait(&counter->channel, transfer);
	if (error) {
		transfer->done = 0;
		return error;
	}
	counter->count += added;
	channel_changed(&counter->channel);
	return 0;
}

static unsigned counter_poll(struct file *file, uint64_t *changes)
{
	const struct counter *counter = file->state;

	*changes += counter->channel.changes;
	return (counter->count ? POLL_READABLE : 0U) |
	       (counter->count < MAX_COUNT ? POLL_WRITABLE : 0U);
}

static long counter_open(struct file *file)
{
	file->state = NEW(struct counter);
	return 0;
}

static void counter_close(struct file *file)
{
	heap_free(file->state);
}

static const struct file_operations counter_operations = {
	.open = counter_open,
	.close = counter_close,
	.read = counter_read,
	.write = counter_write,
	.poll = counter_poll,
};

static long sys_eventfd2(unsigned count, int flags)
{
	if (flags & ~(EFD_SEMAPHORE | O_CLOEXEC | O_NONBLOCK))
		return -EINVAL;
	long number =
		descriptor_open_unnamed(&counter_operations, 0, O_RDWR | (flags & ~EFD_SEMAPHORE));

	if (number >= 0)
		*(struct counter *)descriptor_file((int)number)->state =
			(struct counter){.count = count, .semaphore = flags & EFD_SEMAPHORE};
	return number;
}

static long sys_eventfd(unsigned count)
{
	return sys_eventfd2(count, 0);
}

const struct call eventfd_calls[] = {CALL(eventfd), CALL(eventfd2), END_OF_CALLS};
