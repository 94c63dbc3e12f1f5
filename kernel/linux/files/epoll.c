/*
 * epoll. Each watch subscribes to the wait queues of its file, and a wake-up there makes it a
 * candidate. A wait polls only the candidates, so files in which nothing happens cost nothing.
 */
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
	bool is_candidate;
	struct epoll_event event;
	uint64_t changes_seen; /* when last reported, for edge triggering */
	struct subscriber subscriber;
	TAILQ_ENTRY(watch) in_candidates;
	LIST_ENTRY(watch) in_epoll, of_file;
};

struct epoll {
	struct file *file;
	LIST_HEAD(, watch) watches;
	TAILQ_HEAD(, watch) candidates;
	size_t candidate_count;
	struct channel channel;
};

struct epoll_scan {
	struct epoll *epoll;
	uint64_t address;
	int room;
};

static const struct file_operations epoll_operations;

static void set_candidate(struct watch *watch, bool is_candidate)
{
	struct epoll *epoll = watch->epoll;

	if (is_candidate && !watch->is_candidate) {
		TAILQ_INSERT_TAIL(&epoll->candidates, watch, in_candidates);
		epoll->candidate_count++;
	} else if (!is_candidate && watch->is_candidate) {
		TAILQ_REMOVE(&epoll->candidates, watch, in_candidates);
		epoll->candidate_count--;
	}
	watch->is_candidate = is_candidate;
}

static void watch_wake(struct subscriber *subscriber)
{
	struct watch *watch = CONTAINER_OF(subscriber, struct watch, subscriber);

	set_candidate(watch, true);
	channel_changed(&watch->epoll->channel);
}

static void watch_remove(struct watch *watch)
{
	wait_unsubscribe(&watch->subscriber);
	set_candidate(watch, false);
	LIST_REMOVE(watch, in_epoll);
	LIST_REMOVE(watch, of_file);
	heap_free(watch);
}

void epoll_forget(struct file *file)
{
	for (struct watch *watch = LIST_FIRST(&file->watches), *next; watch; watch = next) {
		next = LIST_NEXT(watch, of_file);
		watch_remove(watch);
	}
}

/*
 * Returns the events to report, and subscribes afresh. The watch leaves the candidates, unless its
 * file can change without a wake-up.
 */
static unsigned watch_poll(struct watch *watch, uint64_t *changes)
{
	struct thread *thread = current_thread();
	struct subscriber *outer = thread->subscriber;

	*changes = 0;
	wait_unsubscribe(&watch->subscriber);
	thread->subscriber = &watch->subscriber;
	unsigned events = file_poll(watch->file, watch->event.events, changes);

	thread->subscriber = outer;
	set_candidate(watch, false);
	set_candidate(watch,
		      watch->file->operations->fetch || SLIST_EMPTY(&watch->subscriber.entries));
	return watch->event.events & EPOLLET && *changes == watch->changes_seen ? 0 : events;
}

static unsigned epoll_poll(struct file *file, uint64_t *changes)
{
	struct epoll *epoll = file->state;
	unsigned events = 0;

	for (size_t left = epoll->candidate_count; left && !events; left--) {
		struct watch *watch = TAILQ_FIRST(&epoll->candidates);
		uint64_t own_changes;

		events = watch_poll(watch, &own_changes);
		if (events)
			set_candidate(watch, true);
	}
	channel_poll(&epoll->channel, changes);
	return events ? POLL_READABLE : 0;
}

static long epoll_open(struct file *file)
{
	struct epoll *epoll = file->state = NEW(struct epoll);

	epoll->file = file;
	TAILQ_INIT(&epoll->candidates);
	return 0;
}

static void epoll_close(struct file *file)
{
	struct epoll *epoll = file->state;

	for (struct watch *watch = LIST_FIRST(&epoll->watches), *next; watch; watch = next) {
		next = LIST_NEXT(watch, in_epoll);
		watch_remove(watch);
	}
	channel_changed(&epoll->channel);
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

/* Returns the length of the longest chain of sets that watch each other and end at this file. */
static unsigned sets_above(const struct file *file)
{
	const struct watch *watch;
	uint64_t most = 0;

	LIST_FOREACH(watch, &file->watches, of_file)
		most = max_u64(most, 1 + sets_above(watch->epoll->file));
	return (unsigned)most;
}

/* Returns whether watching `file` from `set`, at this depth, makes a loop or too long a chain. */
static bool nests_badly(const struct file *set, const struct file *file, unsigned depth)
{
	const struct watch *watch;

	if (file->operations != &epoll_operations)
		return false;
	if (file == set || depth > MAX_NESTING)
		return true;
	LIST_FOREACH(watch, &((const struct epoll *)file->state)->watches, in_epoll) {
		if (nests_badly(set, watch->file, depth + 1))
			return true;
	}
	return false;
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

	*watch = (struct watch){
		.epoll = epoll, .file = file, .number = number, .subscriber.wake = watch_wake};
	LIST_INSERT_HEAD(&epoll->watches, watch, in_epoll);
	LIST_INSERT_HEAD(&file->watches, watch, of_file);
	return watch;
}

long sys_epoll_ctl(int set_number, int operation, int number, uint64_t address)
{
	struct file *set = descriptor_file(set_number), *file = descriptor_file(number);
	struct epoll_event event = {0};

	if (operation != EPOLL_CTL_DEL && copy_in(&event, address, sizeof(event)))
		return -EFAULT;
	if (!set || !file || (set->flags | file->flags) & O_PATH)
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
	if (!watch && nests_badly(set, file, sets_above(set) + 1))
		return -ELOOP;
	watch = watch ?: watch_add(set->state, file, number);
	watch->event = event;
	watch->event.events |= EPOLLERR | EPOLLHUP;
	watch->changes_seen = NEVER_SEEN;
	watch_wake(&watch->subscriber);
	return 0;
}

/* A watch that stays a candidate goes to the back, so a small result buffer starves none. */
static long scan_candidates(void *context)
{
	const struct epoll_scan *scan = context;
	struct epoll *epoll = scan->epoll;
	long ready = 0;

	for (size_t left = epoll->candidate_count; left && ready < scan->room; left--) {
		struct watch *watch = TAILQ_FIRST(&epoll->candidates);
		uint64_t changes, address = scan->address + (size_t)ready * sizeof(watch->event);
		struct epoll_event event = {watch_poll(watch, &changes), watch->event.data};

		if (!event.events)
			continue;
		if (copy_out(address, &event, sizeof(event))) {
			set_candidate(watch, true);
			return ready ?: -EFAULT;
		}
		ready++;
		watch->changes_seen = changes;
		if (watch->event.events & EPOLLONESHOT)
			watch->event.events = 0;
		else if (!(watch->event.events & EPOLLET))
			set_candidate(watch, true);
	}
	if (!ready)
		wait_subscribe(&epoll->channel.waiters);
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
	long result = poll_until(scan_candidates,
				 &(struct epoll_scan){file_get(set)->state, address, room},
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
