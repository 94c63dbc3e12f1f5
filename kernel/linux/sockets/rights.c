/* Passing open files over Unix sockets, by the control message SCM_RIGHTS. */
#include "kernel/linux/sockets/socket.h"

static struct rights *rights_create(size_t room)
{
	return need(heap_alloc(sizeof(struct rights) + room * sizeof(struct file *)));
}

struct rights *rights_copy(const struct rights *rights)
{
	struct rights *copy = rights ? rights_create(rights->count) : NULL;

	for (; copy && copy->count < rights->count; copy->count++)
		copy->files[copy->count] = file_get(rights->files[copy->count]);
	return copy;
}

/* Closing a socket drops the files in its queue, to any depth. A list replaces that recursion. */
void rights_drop(struct rights *rights)
{
	static SLIST_HEAD(, rights) dropped;
	static bool is_dropping;

	if (!rights)
		return;
	SLIST_INSERT_HEAD(&dropped, rights, in_dropped);
	if (is_dropping)
		return;
	is_dropping = true;
	while ((rights = SLIST_FIRST(&dropped))) {
		SLIST_REMOVE_HEAD(&dropped, in_dropped);
		for (size_t i = 0; i < rights->count; i++)
			file_put(rights->files[i]);
		heap_free(rights);
	}
	is_dropping = false;
}

static long add_files(struct rights **rights, uint64_t address, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int number;

		if (copy_in(&number, address + i * sizeof(number), sizeof(number)))
			return -EFAULT;
		struct file *file = descriptor_file(number);

		*rights = *rights ?: rights_create(SCM_MAX_FD);
		if (!file || (*rights)->count == SCM_MAX_FD)
			return file ? -EINVAL : -EBADF;
		(*rights)->files[(*rights)->count++] = file_get(file);
	}
	return 0;
}

long rights_in(struct rights **rights, const struct socket *socket, const struct msghdr *header)
{
	struct cmsghdr control;
	long error = header->control_size > INT32_MAX ? -ENOBUFS : 0;

	for (uint64_t at = 0; !error && at + sizeof(control) <= header->control_size;
	     at += align_up(control.size, sizeof(uint64_t))) {
		if (copy_in(&control, header->control + at, sizeof(control)))
			return -EFAULT;
		if (control.size < sizeof(control) || control.size > header->control_size - at ||
		    control.level != SOL_SOCKET || control.type != SCM_RIGHTS ||
		    socket->family != AF_UNIX)
			return -EINVAL;
		error = add_files(rights, header->control + at + sizeof(control),
				  (control.size - sizeof(control)) / sizeof(int));
	}
	return error;
}

static bool install_at(uint64_t address, struct file *file, bool close_on_exec)
{
	int number = (int)descriptor_lowest_free(0);

	return number >= 0 && !copy_out(address, &number, sizeof(number)) &&
	       descriptor_install(file, 0, close_on_exec) >= 0;
}

/* Files that do not fit are closed, and MSG_CTRUNC says so. */
void rights_out(const struct rights *rights, struct msghdr *header)
{
	struct cmsghdr control = {sizeof(control), SOL_SOCKET, SCM_RIGHTS};
	size_t given = 0;

	for (; rights && given < rights->count; given++, control.size += sizeof(int)) {
		if (control.size + sizeof(int) > header->control_size ||
		    !install_at(header->control + control.size, rights->files[given],
				header->flags & MSG_CMSG_CLOEXEC)) {
			header->flags |= MSG_CTRUNC;
			break;
		}
	}
	if (!given || copy_out(header->control, &control, sizeof(control)))
		control.size = 0;
	header->control_size =
		min_u64(header->control_size, align_up(control.size, sizeof(uint64_t)));
}
