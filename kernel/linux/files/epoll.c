/* epoll. A wait polls each watched file in turn; there is no list of ready files. */
#include <linux/eventpoll.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/file.h"

#define MAX_NESTING 4
#define NEVER_SEEN  UINT64_MAX

struct watch {
	struct epoll *epoll;
	struct file *file; /* holds no reference; closing the file removes the watch */
	int number;
	struct epoll_event event;
	uint64_t changes_seen; /* when last reported, for edge triggering */
	TAILQ_ENTRY(watch) in_epoll;
	LIST_ENTRY(watch) of_file;
};

struct epoll {
	TAILQ_HEAD(, watch) watches;
	size_t count;
	struct wait_queue pollers; /* woken when a watch is added or changed */
};

struct epoll_scan {
	struct epoll *epoll;
	uint64_t address;
	int room;
};

static void watch_remove(struct watch *watch)
{
	TAILQ_REMOVE(&watch->epoll->watches, watch, in_epoll);
	LIST_REMOVE(watch, of_file);
	watch->epoll->count--;
	heap_free(watch);
}

void epoll_forget(struct file *file)
{
	for (struct watch *watch = LIST_FIRST(&file->watches), *next; watch; watch = next) {
		next = LIST_NEXT(watch, of_file);
		watch_remove(watch);
	}
}

static unsigned watch_poll(const struct watch *watch, uint64_t *changes)
{
	*changes = 0;
	unsigned events = file_poll(watch->file, watch->event.events, changes);

	return watch->event.events & EPOLLET && *changes == watch->changes_seen ? 0 : events;
}

static unsigned epoll_poll(struct file *file, uint64_t *changes)
{
	static unsigned nesting; /* bounds the recursion, as sets may watch each other */
	struct epoll *epoll = file->state;
	const struct watch *watch;
	unsigned events = 0;

	if (nesting == MAX_NESTING)
		return 0;
	nesting++;
	wait_subscribe(&epoll->pollers);
	TAILQ_FOREACH(watch, &epoll->watches, in_epoll) {
		uint64_t own_changes;

		events |= watch_poll(watch, &own_changes);
		*changes += own_changes;
	}
	nesting--;
	return events ? POLL_READABLE : 0;
}

static long epoll_open(struct file *file)
{
	struct epoll *epoll = file->state = NEW(struct epoll);

	TAILQ_INIT(&epoll->watches);
	return 0;
}

static void epoll_close(struct file *file)
{
	struct epoll *epoll = file->state;

	for (struct watch *watch = TAILQ_FIRST(&epoll->watches), *next; watch; watch = next) {
		next = TAILQ_NEXT(watch, in_epoll);
		watch_remove(watch);
	}
	wake_all(&epoll->pollers);
	heap_free(epoll);
}

static const struct file_operations epoll_operations = {
	.open = epoll_open,
	.close = epoll_close,
	.poll = epoll_poll,
};

long sys_epoll_create1(int flags)
{
	return flags & ~O_CLOEXEC ? -EINVAL
				  : descriptor_open_unnamed(&epoll_operations, 0, O_RDWR | flags);
}

long sys_epoll_create(int size)
{
	return size <= 0 ? -EINVAL : sys_epoll_create1(0);
}

static struct watch *watch_find(const struct epoll *epoll, const struct file *file, int number)
{
	struct watch *watch;

	LIST_FOREACH(watch, &file->watches, of_file) {
		if (watch->epoll == epoll && watch->number == number)
			break;
	}
	return watch;
}

static struct watch *watch_add(struct epoll *epoll, struct file *file, int number)
{
	struct watch *watch = NEW(struct watch);

	*watch = (struct watch){.epoll = epoll, .file = file, .number = number};
	TAILQ_INSERT_TAIL(&epoll->watches, watch, in_epoll);
	LIST_INSERT_HEAD(&file->watches, watch, of_file);
	epoll->count++;
	return watch;
}

long sys_epoll_ctl(int set_number, int operation, int number, uint64_t address)
{
	struct file *set = descriptor_file(set_number), *file = descriptor_file(number);
	struct epoll_event event;

	if (!set || !file)
		return -EBADF;
	if (!file->operations->poll)
		return -EPERM;
	if (set->operations != &epoll_operations || set == file || operation < EPOLL_CTL_ADD ||
	    operation > EPOLL_CTL_MOD)
		return -EINVAL;
	struct watch *watch = watch_find(set->state, file, number);

	if ((operation == EPOLL_CTL_ADD) != !watch)
		return watch ? -EEXIST : -ENOENT;
	if (operation == EPOLL_CTL_DEL) {
		watch_remove(watch);
		return 0;
	}
	if (copy_in(&event, address, sizeof(event)))
		return -EFAULT;
	watch = watch ?: watch_add(set->state, file, number);
	watch->event = event;
	watch->event.events |= EPOLLERR | EPOLLHUP;
	watch->changes_seen = NEVER_SEEN;
	wake_all(&watch->epoll->pollers);
	return 0;
}

/* Each polled watch moves to the back of the list, so a small result buffer starves none. */
static long scan_watches(void *context)
{
	const struct epoll_scan *scan = context;
	struct epoll *epoll = scan->epoll;
	long ready = 0;

	wait_subscribe(&epoll->pollers);
	for (size_t i = 0; i < epoll->count && ready < scan->room; i++) {
		struct watch *watch = TAILQ_FIRST(&epoll->watches);
		uint64_t changes;
		struct epoll_event event = {watch_poll(watch, &changes), watch->event.data};

		TAILQ_REMOVE(&epoll->watches, watch, in_epoll);
		TAILQ_INSERT_TAIL(&epoll->watches, watch, in_epoll);
		if (!event.events)
			continue;
		if (copy_out(scan->address + (size_t)ready++ * sizeof(event), &event,
			     sizeof(event)))
			return -EFAULT;
		watch->changes_seen = changes;
		if (watch->event.events & EPOLLONESHOT)
			watch->event.events = 0;
	}
	return ready;
}

static long wait_for_events(int number, uint64_t address, int room, uint64_t deadline,
			    uint64_t mask)
{
	struct file *set = descriptor_file(number);

	if (!set)
		return -EBADF;
	if (set->operations != &epoll_operations || room <= 0)
		return -EINVAL;
	long result =
		poll_until(scan_watches, &(struct epoll_scan){file_get(set)->state, address, room},
			   deadline, mask);

	file_put(set);
	return result;
}

long sys_epoll_pwait(int number, uint64_t address, int room, int milliseconds, uint64_t mask)
{
	return wait_for_events(number, address, room, deadline_after_milliseconds(milliseconds),
			       mask);
}

long sys_epoll_pwait2(int number, uint64_t address, int room, uint64_t timeout, uint64_t mask)
{
	uint64_t deadline;

	return deadline_in(&deadline, timeout, CLOCK_MONOTONIC, false)
		       ?: wait_for_events(number, address, room, deadline, mask);
}
