/* Creating and closing sockets, and what they do as files. */
#include "kernel/linux/sockets/socket.h"

#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"

#define OPEN_FLAGS (O_CLOEXEC | O_NONBLOCK)

struct socket *socket_create(int family, int type)
{
	struct socket *socket = NEW(struct socket);

	socket->family = family;
	socket->type = type;
	socket->references = 1;
	if (family == AF_INET)
		socket->local.host = host_from_ipv4(INADDR_ANY);
	socket->peer_credentials = (struct ucred){0, NO_ID, NO_ID};
	TAILQ_INIT(&socket->packets);
	TAILQ_INIT(&socket->unaccepted);
	options_set_defaults(socket);
	return socket;
}

struct socket *socket_get(struct socket *socket)
{
	socket->references++;
	return socket;
}

void socket_put(struct socket *socket)
{
	if (!socket || --socket->references)
		return;
	ASSERT(socket->is_closed);
	channel_changed(&socket->room);
	heap_free(socket);
}

void socket_close(struct socket *socket)
{
	socket->file = NULL;
	socket->is_closed = true;
	name_release(socket);
	connection_end(socket);
	packets_discard(socket);
	channel_changed(&socket->channel);
	channel_changed(&socket->room);
	socket_put(socket);
}

void socket_changed(struct socket *socket)
{
	const struct file *file = socket->file;

	channel_changed(&socket->channel);
	if (file && file->flags & FASYNC && file->owner) {
		siginfo_t info = signal_from_kernel(SIGIO, SI_KERNEL);

		signal_processes(file->owner, &info);
	}
}

long socket_take_error(struct socket *socket)
{
	long error = -socket->error;

	socket->error = 0;
	return error;
}

uint64_t socket_deadline(uint64_t timeout, bool nonblocking)
{
	return nonblocking ? 0 : timeout ? deadline_after(timeout) : TASK_FOREVER;
}

/* As on Linux, a call with a time-out is not restarted after a handler. */
long socket_wait(struct channel *channel, uint64_t deadline)
{
	long error = deadline ? wait_on(&channel->waiters, deadline) : -ETIMEDOUT;

	if (error == -ERESTARTSYS && deadline != TASK_FOREVER)
		return -ERESTARTNOHAND;
	return error == -ETIMEDOUT ? -EAGAIN : error;
}

static void file_close(struct file *file)
{
	if (file->state)
		socket_close(file->state);
}

static long file_read(struct file *file, struct transfer *transfer)
{
	struct message message = {.transfer = transfer};
	long error = socket_receive(file->state, &message);

	rights_drop(message.rights);
	return error;
}

static long file_write(struct file *file, struct transfer *transfer)
{
	return socket_send(file->state, &(struct message){.transfer = transfer});
}

static unsigned file_events(struct file *file, uint64_t *changes)
{
	struct socket *socket = file->state, *peer = socket->peer;
	unsigned events = socket->error ? POLLERR : 0;

	channel_poll(&socket->channel, changes);
	if (socket->is_listening)
		return socket->queued ? POLL_READABLE : 0;
	if (peer)
		channel_poll(&peer->room, changes);
	if (!TAILQ_EMPTY(&socket->packets))
		events |= POLL_READABLE;
	if (socket->input_ended)
		events |= POLL_READABLE | POLLRDHUP | (socket->output_ended ? POLLHUP : 0U);
	if (!socket->is_connected && socket->type != SOCK_DGRAM)
		events |= POLLHUP;
	if (!peer || socket->output_ended || packets_has_room(peer, socket))
		events |= POLL_WRITABLE;
	return events;
}

static size_t file_unread(struct file *file)
{
	return packets_unread(file->state);
}

static const struct file_operations socket_operations = {
	.close = file_close,
	.read = file_read,
	.write = file_write,
	.poll = file_events,
	.unread = file_unread,
	.control = interface_control,
};

long socket_open(struct socket *socket, int flags)
{
	long number = descriptor_open_unnamed(&socket_operations, S_IFSOCK, O_RDWR | flags);

	if (number < 0) {
		socket_close(socket);
		return number;
	}
	socket->file = descriptor_file((int)number);
	socket->file->state = socket;
	return number;
}

long socket_find(struct socket **socket, int number)
{
	struct file *file = descriptor_file(number);

	if (!file || file->flags & O_PATH)
		return -EBADF;
	*socket = file->state;
	return file->operations == &socket_operations ? 0 : -ENOTSOCK;
}

static long check_kind(int family, int type, int protocol)
{
	if (type < 0 || type > SOCK_PACKET)
		return -EINVAL;
	if (family == AF_NETLINK)
		return type != SOCK_DGRAM          ? -ESOCKTNOSUPPORT
		       : protocol != NETLINK_ROUTE ? -EPROTONOSUPPORT
						   : 0;
	if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
		return -EAFNOSUPPORT;
	if (type != SOCK_STREAM && type != SOCK_DGRAM &&
	    (type != SOCK_SEQPACKET || family != AF_UNIX))
		return -EPROTONOSUPPORT;
	int own = family == AF_UNIX ? AF_UNIX : type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;

	return protocol && protocol != own ? -EPROTONOSUPPORT : 0;
}

long sys_socket(int family, int type, int protocol)
{
	int kind = type & ~OPEN_FLAGS;

	if (family == AF_NETLINK && kind == SOCK_RAW)
		kind = SOCK_DGRAM;
	return check_kind(family, kind, protocol)
		       ?: socket_open(socket_create(family, kind), type & OPEN_FLAGS);
}

long sys_socketpair(int family, int type, int protocol, uint64_t address)
{
	int kind = type & ~OPEN_FLAGS;
	long error = check_kind(family, kind, protocol);

	if (error || family != AF_UNIX)
		return error ?: -EOPNOTSUPP;
	struct socket *first = socket_create(family, kind), *second = socket_create(family, kind);

	connection_join(first, second);
	long number = socket_open(first, type & OPEN_FLAGS);

	return descriptor_pair_out(address, number, socket_open(second, type & OPEN_FLAGS));
}
