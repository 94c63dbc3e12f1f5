/* poll and select. When any of the files changes, the waiting thread polls all of them again. */
#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/file.h"

#define SELECT_LIMIT 4096
#define WORD_BITS    64

unsigned file_poll(struct file *file, unsigned wanted, uint64_t *changes)
{
	const struct file_operations *operations = file->operations;

	if (operations->fetch && wanted & POLL_READABLE)
		operations->fetch();
	return wanted &
	       (operations->poll ? operations->poll(file, changes) : POLL_READABLE | POLL_WRITABLE);
}

static long wait_for_change(uint64_t deadline)
{
	uint64_t next_poll = input_next_poll();
	long error = wait_until(min_u64(deadline, next_poll));

	return error == -ETIMEDOUT && next_poll < deadline ? 0 : error;
}

long poll_until(long (*scan)(void *context), void *context, uint64_t deadline,
		uint64_t mask_address)
{
	long result = mask_address ? signal_set_temporary_mask(mask_address) : 0;
	struct sleeper sleeper = sleeper_for_current_task();

	while (!result) {
		current_thread()->subscriber = &sleeper.subscriber;
		result = scan(context) ?: wait_for_change(deadline);
		current_thread()->subscriber = NULL;
		wait_unsubscribe(&sleeper.subscriber);
	}
	if (result == -ERESTARTSYS)
		return -ERESTARTNOHAND;
	signal_restore_mask();
	return result == -ETIMEDOUT ? 0 : result;
}

static unsigned descriptor_poll(int number, unsigned wanted)
{
	struct file *file = descriptor_file(number);
	uint64_t changes = 0;

	return file ? file_poll(file, wanted, &changes) : POLLNVAL;
}

struct poll_list {
	uint64_t address, count;
};

static long scan_list(void *context)
{
	const struct poll_list *list = context;
	long ready = 0;

	for (uint64_t i = 0; i < list->count; i++) {
		struct pollfd item;
		uint64_t address = list->address + i * sizeof(item);

		if (copy_in(&item, address, sizeof(item)))
			return -EFAULT;
		unsigned wanted = (uint16_t)item.events | POLLERR | POLLHUP;

		item.revents = (short)(item.fd < 0 ? 0 : descriptor_poll(item.fd, wanted));
		ready += item.revents != 0;
		if (copy_out(address, &item, sizeof(item)))
			return -EFAULT;
	}
	return ready;
}

static long poll_list(uint64_t address, unsigned count, uint64_t deadline, uint64_t mask)
{
	if (count > current_process()->limits[RLIMIT_NOFILE].rlim_cur)
		return -EINVAL;
	return poll_until(scan_list, &(struct poll_list){address, count}, deadline, mask);
}

long sys_poll(uint64_t address, unsigned count, int milliseconds)
{
	return poll_list(address, count, deadline_after_milliseconds(milliseconds), 0);
}

long sys_ppoll(uint64_t address, unsigned count, uint64_t timeout, uint64_t mask)
{
	uint64_t deadline;

	return deadline_in(&deadline, timeout, CLOCK_MONOTONIC, false)
		       ?: poll_list(address, count, deadline, mask);
}

/* The sets for reading, for writing and for exceptions. */
static const unsigned set_events[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

struct selection {
	unsigned count;
	uint64_t wanted[COUNT_OF(set_events)][SELECT_LIMIT / WORD_BITS];
	uint64_t ready[COUNT_OF(set_events)][SELECT_LIMIT / WORD_BITS];
};

static long scan_sets(void *context)
{
	struct selection *selection = context;
	long ready = 0;

	for (size_t set = 0; set < COUNT_OF(set_events); set++) {
		for (unsigned first = 0; first < selection->count; first += WORD_BITS) {
			uint64_t *found = &selection->ready[set][first / WORD_BITS];

			*found = 0;
			FOR_EACH_BIT(bit, selection->wanted[set][first / WORD_BITS]) {
				unsigned events = first + bit < selection->count
							  ? descriptor_poll((int)(first + bit),
									    set_events[set])
							  : 0;

				if (events & POLLNVAL)
					return -EBADF;
				*found |= events ? BIT(bit) : 0;
				ready += events != 0;
			}
		}
	}
	return ready;
}

static long select_sets(int count, const uint64_t addresses[], uint64_t deadline, uint64_t mask)
{
	struct selection selection;

	selection.count = (unsigned)min_u64((unsigned)count, current_process()->descriptor_room);
	if (count < 0 || selection.count > SELECT_LIMIT)
		return -EINVAL;
	size_t size = align_up(selection.count, WORD_BITS) / 8;

	for (size_t set = 0; set < COUNT_OF(set_events); set++) {
		memset(selection.wanted[set], 0, size);
		if (addresses[set] && copy_in(selection.wanted[set], addresses[set], size))
			return -EFAULT;
	}
	long result = poll_until(scan_sets, &selection, deadline, mask);

	for (size_t set = 0; result >= 0 && set < COUNT_OF(set_events); set++)
		result = copy_out_optional(addresses[set], selection.ready[set], size) ?: result;
	return result;
}

long sys_select(int count, uint64_t reads, uint64_t writes, uint64_t exceptions, uint64_t timeout)
{
	struct timeval time;
	uint64_t ns = UINT64_MAX;
	long result =
		timeout ? copy_in(&time, timeout, sizeof(time)) ?: timeval_to_ns(time, &ns) : 0;
	uint64_t deadline = deadline_after(ns);

	if (result)
		return result;
	result = select_sets(count, (uint64_t[]){reads, writes, exceptions}, deadline, 0);
	time = to_timeval(deadline_remaining(deadline));
	copy_out_optional(timeout, &time, sizeof(time));
	return result;
}

long sys_pselect6(int count, uint64_t reads, uint64_t writes, uint64_t exceptions, uint64_t timeout,
		  uint64_t mask_pointer)
{
	uint64_t deadline, mask = 0;
	long result = deadline_in(&deadline, timeout, CLOCK_MONOTONIC, false);

	if (result || (mask_pointer && copy_in(&mask, mask_pointer, sizeof(mask))))
		return result ?: -EFAULT;
	result = select_sets(count, (uint64_t[]){reads, writes, exceptions}, deadline, mask);
	struct timespec rest = to_timespec(deadline_remaining(deadline));

	copy_out_optional(timeout, &rest, sizeof(rest));
	return result;
}
