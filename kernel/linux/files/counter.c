/* eventfd and timerfd: counters that threads or a timer add to, and that a read empties. */
#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/timer.h"

#define EFD_SEMAPHORE           1
#define TFD_TIMER_CANCEL_ON_SET 2 /* never acts, since no clock can be set */
#define MAX_COUNT               (UINT64_MAX - 1)

struct file_counter {
	struct channel channel;
	uint64_t count;
	bool semaphore;
	struct timer timer;
};

static long counter_read(struct file *file, struct transfer *transfer)
{
	struct file_counter *counter = file->state;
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
	struct file_counter *counter = file->state;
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
	struct file_counter *counter = file->state;

	channel_poll(&counter->channel, changes);
	return (counter->count ? POLL_READABLE : 0U) |
	       (counter->count < MAX_COUNT ? POLL_WRITABLE : 0U);
}

static long counter_open(struct file *file)
{
	file->state = NEW(struct file_counter);
	return 0;
}

static void counter_close(struct file *file)
{
	struct file_counter *counter = file->state;

	timer_set(&counter->timer, 0, 0);
	channel_changed(&counter->channel);
	heap_free(counter);
}

static const struct file_operations counter_operations = {
	.open = counter_open,
	.close = counter_close,
	.read = counter_read,
	.write = counter_write,
	.poll = counter_poll,
};

long sys_eventfd2(unsigned count, int flags)
{
	if (flags & ~(EFD_SEMAPHORE | O_CLOEXEC | O_NONBLOCK))
		return -EINVAL;
	long number =
		descriptor_open_unnamed(&counter_operations, 0, O_RDWR | (flags & ~EFD_SEMAPHORE));

	if (number >= 0)
		*(struct file_counter *)descriptor_file((int)number)->state =
			(struct file_counter){.count = count, .semaphore = flags & EFD_SEMAPHORE};
	return number;
}

static unsigned timed_poll(struct file *file, uint64_t *changes)
{
	return counter_poll(file, changes) & POLL_READABLE;
}

static const struct file_operations timed_operations = {
	.open = counter_open,
	.close = counter_close,
	.read = counter_read,
	.poll = timed_poll,
};

static void count_periods(struct timer *timer, uint64_t count)
{
	struct file_counter *counter = CONTAINER_OF(timer, struct file_counter, timer);

	counter->count += count;
	channel_changed(&counter->channel);
}

static struct file_counter *timed_counter(int number)
{
	struct file *file = descriptor_file(number);

	return file && file->operations == &timed_operations ? file->state : NULL;
}

long sys_timerfd_create(int clock, int flags)
{
	uint64_t now;

	if (flags & ~(O_CLOEXEC | O_NONBLOCK) || clock_counts_cpu_time(clock) ||
	    clock_read(clock, &now))
		return -EINVAL;
	long number = descriptor_open_unnamed(&timed_operations, 0, O_RDWR | flags);

	if (number >= 0)
		timed_counter((int)number)->timer =
			(struct timer){.expire = count_periods, .clock = clock};
	return number;
}

long sys_timerfd_settime(int number, int flags, uint64_t address, uint64_t old_address)
{
	struct file_counter *counter = timed_counter(number);

	if (!counter)
		return descriptor_file(number) ? -EINVAL : -EBADF;
	if (flags & ~(TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET))
		return -EINVAL;
	counter->count = 0;
	return timer_setting_in(&counter->timer, flags & TIMER_ABSTIME, address, old_address);
}

long sys_timerfd_gettime(int number, uint64_t address)
{
	const struct file_counter *counter = timed_counter(number);

	if (!counter)
		return descriptor_file(number) ? -EINVAL : -EBADF;
	return timer_setting_out(&counter->timer, address);
}
