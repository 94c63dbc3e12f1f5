/* The table of file descriptors of each process, and the calls that manage it. */
#include <asm/ioctls.h>
#include <linux/close_range.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/pipe.h"

#define FIRST_ROOM    64
#define OPENING_FLAGS (O_CLOEXEC | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC)
#define STATUS_FLAGS  (O_APPEND | O_NONBLOCK | O_NOATIME | O_DIRECT)

const struct file_operations no_operations = {0};

void file_free(struct file *file)
{
	epoll_forget(file);
	locks_release(file->node, file);
	if (file->operations->close)
		file->operations->close(file);
	node_put(file->node);
	heap_free(file);
}

static bool allowed(unsigned number)
{
	return number < current_process()->limits[RLIMIT_NOFILE].rlim_cur;
}

static void make_room(struct process *process, unsigned number)
{
	unsigned room = process->descriptor_room ?: FIRST_ROOM;

	while (room <= number)
		room *= 2;
	struct descriptor *larger = need(heap_alloc(room * sizeof(*larger)));

	memcpy(larger, process->descriptors, process->descriptor_room * sizeof(*larger));
	heap_free(process->descriptors);
	process->descriptors = larger;
	process->descriptor_room = room;
}

long descriptor_lowest_free(unsigned lowest)
{
	unsigned number = (unsigned)max_u64(lowest, current_process()->descriptors_used);

	while (descriptor_file((int)number))
		number++;
	return allowed(number) ? (long)number : -EMFILE;
}

long descriptor_install(struct file *file, unsigned lowest, bool close_on_exec)
{
	struct process *process = current_process();
	long found = descriptor_lowest_free(lowest);
	unsigned number = (unsigned)found;

	if (found < 0)
		return found;
	if (lowest <= process->descriptors_used)
		process->descriptors_used = number + 1;
	if (number >= process->descriptor_room)
		make_room(process, number);
	process->descriptors[number] = (struct descriptor){file_get(file), close_on_exec};
	return number;
}

long descriptor_open(struct node *node, int flags)
{
	struct file *file = NEW(struct file);

	file->operations = flags & O_PATH ? &no_operations : node->operations;
	file->node = node;
	file->references = 1;
	file->flags = flags & ~OPENING_FLAGS;
	long result = file->operations->open ? file->operations->open(file) : 0;

	result = result ?: descriptor_install(file, 0, flags & O_CLOEXEC);
	file_put(file);
	return result;
}

long descriptor_open_unnamed(const struct file_operations *operations, uint32_t mode, int flags)
{
	struct node *node = node_create(mode | S_IRUSR | S_IWUSR);

	node->operations = operations;
	return descriptor_open(node, flags);
}

long descriptor_pair_out(uint64_t address, long first, long second)
{
	int pair[] = {(int)first, (int)second};
	long error = first < 0    ? first
		     : second < 0 ? second
				  : copy_out(address, pair, sizeof(pair));

	if (error) {
		descriptor_close(pair[0]);
		descriptor_close(pair[1]);
	}
	return error;
}

long descriptor_close(int number)
{
	struct process *process = current_process();
	struct file *file = descriptor_file(number);

	if (!file)
		return -EBADF;
	process->descriptors[number].file = NULL;
	process->descriptors_used = (unsigned)min_u64(process->descriptors_used, (unsigned)number);
	locks_release(file->node, process);
	file_put(file);
	return 0;
}

void descriptors_inherit(struct process *child)
{
	struct process *parent = current_process();

	make_room(child, parent->descriptor_room - 1);
	for (unsigned i = 0; i < parent->descriptor_room; i++) {
		child->descriptors[i] = parent->descriptors[i];
		if (child->descriptors[i].file)
			file_get(child->descriptors[i].file);
	}
}

void descriptors_close_on_exec(void)
{
	struct process *process = current_process();

	for (unsigned i = 0; i < process->descriptor_room; i++)
		if (process->descriptors[i].close_on_exec)
			descriptor_close((int)i);
}

long sys_close_range(unsigned first, unsigned last, unsigned flags)
{
	struct process *process = current_process();

	if (first > last || flags & ~(CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE))
		return -EINVAL;
	for (unsigned i = first; i <= last && i < process->descriptor_room; i++) {
		if (flags & CLOSE_RANGE_CLOEXEC)
			process->descriptors[i].close_on_exec = true;
		else
			descriptor_close((int)i);
	}
	return 0;
}

void descriptors_close_all(void)
{
	struct process *process = current_process();

	sys_close_range(0, MAX_DESCRIPTORS, 0);
	heap_free(process->descriptors);
	process->descriptors = NULL;
	process->descriptor_room = 0;
}

long sys_dup3(int number, int copy, int flags)
{
	struct file *file = descriptor_file(number);

	if (number == copy || flags & ~O_CLOEXEC)
		return -EINVAL;
	if (!file || !allowed((unsigned)copy))
		return -EBADF;
	descriptor_close(copy);
	return descriptor_install(file, (unsigned)copy, flags);
}

long sys_dup2(int number, int copy)
{
	if (number == copy)
		return descriptor_file(number) ? copy : -EBADF;
	return sys_dup3(number, copy, 0);
}

/* Only a socket can raise SIGIO, so other files do not take FASYNC. */
static long set_status(struct file *file, int flags)
{
	int changeable = STATUS_FLAGS | (S_ISSOCK(file->node->mode) ? FASYNC : 0);

	file->flags = (file->flags & ~changeable) | (flags & changeable);
	return 0;
}

long sys_fcntl(int number, int command, uint64_t argument)
{
	struct file *file = descriptor_file(number);

	if (!file)
		return -EBADF;
	bool *close_on_exec = &current_process()->descriptors[number].close_on_exec;

	switch (command) {
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
		return allowed((unsigned)argument)
			       ? descriptor_install(file, (unsigned)argument, command != F_DUPFD)
			       : -EINVAL;
	case F_GETFD:
		return *close_on_exec;
	case F_SETFD:
		*close_on_exec = argument & FD_CLOEXEC;
		return 0;
	case F_GETFL:
		return file->flags;
	case F_SETFL:
		return set_status(file, (int)argument);
	case F_GETOWN:
		return file->owner;
	case F_SETOWN:
		file->owner = (int)argument;
		return S_ISSOCK(file->node->mode) ? 0 : -EINVAL;
	case F_GETPIPE_SZ:
	case F_SETPIPE_SZ:
		return pipe_control(file, command, (uint32_t)argument);
	case F_ADD_SEALS:
	case F_GET_SEALS:
		return seal_control(file, command, (uint32_t)argument);
	default:
		return lock_control(file, command, argument);
	}
}

/* No file is a terminal, so all terminal requests fail with ENOTTY. */
long sys_ioctl(int number, unsigned request, uint64_t address)
{
	struct file *file = descriptor_file(number);
	int value;

	if (!file || file->flags & O_PATH)
		return -EBADF;
	if (request == FIOCLEX || request == FIONCLEX)
		return sys_fcntl(number, F_SETFD, request == FIOCLEX);
	if (request == FIONBIO || (request == FIOASYNC && S_ISSOCK(file->node->mode))) {
		int flag = request == FIONBIO ? O_NONBLOCK : FASYNC;

		return copy_in(&value, address, sizeof(value))
			       ?: set_status(file,
					     value ? file->flags | flag : file->flags & ~flag);
	}
	if (request != FIONREAD || !file->operations->unread)
		return file->operations->control ? file->operations->control(request, address)
						 : -ENOTTY;
	value = (int)min_u64(file->operations->unread(file), INT32_MAX);
	return copy_out(address, &value, sizeof(value));
}
