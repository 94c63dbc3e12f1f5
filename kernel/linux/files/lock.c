/* Advisory locks: on byte ranges through fcntl, and on whole files through flock. */
#include <linux/fs.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"

struct lock {
	const void *owner;
	int pid;
	short type;    /* F_RDLCK, F_WRLCK or, in a request, F_UNLCK */
	bool by_flock; /* flock and fcntl locks never conflict with each other */
	uint64_t start, end;
	LIST_ENTRY(lock) of_node;
};

static struct wait_queue waiters;

static bool overlap(const struct lock *a, const struct lock *b)
{
	return a->by_flock == b->by_flock && a->start < b->end && b->start < a->end;
}

/* Of several conflicts, returns the one that starts first. */
static const struct lock *find_conflict(const struct node *node, const struct lock *request)
{
	const struct lock *lock, *first = NULL;

	LIST_FOREACH(lock, &node->locks, of_node) {
		if (lock->owner != request->owner && overlap(lock, request) &&
		    request->type != F_UNLCK &&
		    (lock->type == F_WRLCK || request->type == F_WRLCK) &&
		    (!first || lock->start <= first->start))
			first = lock;
	}
	return first;
}

static void add(struct node *node, const struct lock *model, uint64_t start, uint64_t end)
{
	if (start >= end || model->type == F_UNLCK)
		return;
	struct lock *lock = NEW(struct lock);

	*lock = *model;
	lock->start = start;
	lock->end = end;
	LIST_INSERT_HEAD(&node->locks, lock, of_node);
}

/* Extends a request over the owner's locks of the same type that it touches. */
static void merge(const struct node *node, struct lock *request)
{
	const struct lock *lock;

	LIST_FOREACH(lock, &node->locks, of_node) {
		if (lock->owner == request->owner && lock->by_flock == request->by_flock &&
		    lock->type == request->type && lock->start <= request->end &&
		    request->start <= lock->end) {
			request->start = min_u64(request->start, lock->start);
			request->end = max_u64(request->end, lock->end);
		}
	}
}

/* Replaces what the owner holds in the request's range. */
static void apply(struct node *node, struct lock *request)
{
	merge(node, request);
	for (struct lock *lock = LIST_FIRST(&node->locks), *next; lock; lock = next) {
		next = LIST_NEXT(lock, of_node);
		if (lock->owner != request->owner || !overlap(lock, request))
			continue;
		LIST_REMOVE(lock, of_node);
		add(node, lock, lock->start, request->start);
		add(node, lock, request->end, lock->end);
		heap_free(lock);
	}
	add(node, request, request->start, request->end);
	wake_all(&waiters);
}

void locks_release(struct node *node, const void *owner)
{
	for (int by_flock = 0; by_flock <= 1 && !LIST_EMPTY(&node->locks); by_flock++)
		apply(node, &(struct lock){.owner = owner,
					   .type = F_UNLCK,
					   .by_flock = by_flock,
					   .end = UINT64_MAX});
}

static long acquire(struct file *file, struct lock *request, bool waiting)
{
	long error = 0;

	file_get(file);
	while (!error && find_conflict(file->node, request))
		error = waiting ? wait_on(&waiters, TASK_FOREVER) : -EAGAIN;
	if (!error)
		apply(file->node, request);
	file_put(file);
	return error;
}

static long read_range(struct lock *request, const struct file *file, const struct flock *range)
{
	uint64_t start = (uint64_t)range->l_start, size = (uint64_t)range->l_len;

	start += range->l_whence == SEEK_CUR   ? file->position
		 : range->l_whence == SEEK_END ? file->node->size
					       : 0;
	request->type = range->l_type;
	request->start = range->l_len < 0 ? start + size : start;
	request->end = range->l_len < 0 ? start : size ? start + size : UINT64_MAX;
	if ((long)request->start < 0 || (uint16_t)range->l_type > F_UNLCK ||
	    (uint16_t)range->l_whence > SEEK_END)
		return -EINVAL;
	return 0;
}

static void describe(struct flock *range, const struct lock *lock)
{
	range->l_type = F_UNLCK;
	if (!lock)
		return;
	range->l_type = lock->type;
	range->l_whence = SEEK_SET;
	range->l_start = (long)lock->start;
	range->l_len = lock->end == UINT64_MAX ? 0 : (long)(lock->end - lock->start);
	range->l_pid = lock->pid;
}

long lock_control(struct file *file, int command, uint64_t address)
{
	struct lock request = {.owner = current_process(), .pid = current_process()->id};
	struct flock range;

	if (command >= F_OFD_GETLK && command <= F_OFD_SETLKW) {
		request = (struct lock){.owner = file, .pid = -1};
		command += F_GETLK - F_OFD_GETLK;
	}
	if (command < F_GETLK || command > F_SETLKW)
		return -EINVAL;
	long error = copy_in(&range, address, sizeof(range)) ?: read_range(&request, file, &range);

	if (error || (command == F_GETLK && request.type == F_UNLCK))
		return error ?: -EINVAL;
	if (command != F_GETLK) {
		if (request.type == F_RDLCK ? !file_reads(file)
					    : request.type == F_WRLCK && !file_writes(file))
			return -EBADF;
		return acquire(file, &request, command == F_SETLKW);
	}
	describe(&range, find_conflict(file->node, &request));
	return copy_out(address, &range, sizeof(range));
}

long sys_flock(int number, int operation)
{
	struct file *file = descriptor_file(number);
	struct lock request = {.owner = file, .type = F_UNLCK, .by_flock = true, .end = UINT64_MAX};
	int kind = operation & ~LOCK_NB;

	if (!file)
		return -EBADF;
	if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN)
		return -EINVAL;
	apply(file->node, &request);
	if (kind != LOCK_UN)
		request.type = kind == LOCK_SH ? F_RDLCK : F_WRLCK;
	return acquire(file, &request, !(operation & LOCK_NB));
}
