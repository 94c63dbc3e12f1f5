/* Making and ending connections. A connection is complete as soon as it is in the listener's queue.
 */
#include "kernel/linux/calls.h"
#include "kernel/linux/sockets/socket.h"

static struct ucred own_credentials(void)
{
	const struct process *process = current_process();

	return (struct ucred){process->id, process->credentials.user.effective,
			      process->credentials.group.effective};
}

static void set_peer(struct socket *socket, struct socket *peer)
{
	socket_put(socket->peer);
	socket->peer = peer;
	socket->is_connected = peer;
}

void connection_join(struct socket *first, struct socket *second)
{
	set_peer(first, socket_get(second));
	set_peer(second, socket_get(first));
	if (first->family == AF_UNIX)
		first->peer_credentials = second->peer_credentials = own_credentials();
}

static void fail(struct socket *socket, int error)
{
	socket->error = error;
	socket->input_ended = socket->output_ended = true;
	socket_changed(socket);
}

static void shut_down(struct socket *socket, int how)
{
	struct socket *peer = socket->type == SOCK_DGRAM ? NULL : socket->peer;

	socket->input_ended |= how != SHUT_WR;
	socket->output_ended |= how != SHUT_RD;
	socket_changed(socket);
	if (!peer)
		return;
	peer->input_ended |= how != SHUT_RD;
	peer->output_ended |= how != SHUT_WR && socket->family == AF_UNIX;
	socket_changed(peer);
	channel_changed(&socket->room);
	channel_changed(&peer->room);
}

static struct socket *take_unaccepted(struct socket *listener)
{
	struct socket *socket = TAILQ_FIRST(&listener->unaccepted);

	TAILQ_REMOVE(&listener->unaccepted, socket, in_unaccepted);
	listener->queued--;
	channel_changed(&listener->room);
	return socket;
}

static void stop_listening(struct socket *listener)
{
	listener->is_listening = false;
	while (!TAILQ_EMPTY(&listener->unaccepted)) {
		struct socket *socket = take_unaccepted(listener);

		fail(socket->peer, ECONNRESET);
		socket_close(socket);
	}
	socket_changed(listener);
}

/* A close that loses input resets the connection. In TCP, so does a linger time of 0. */
void connection_end(struct socket *socket)
{
	const struct linger *linger = &socket->options.linger;

	stop_listening(socket);
	if (socket->peer && socket->type != SOCK_DGRAM &&
	    (!TAILQ_EMPTY(&socket->packets) ||
	     (socket_is_tcp(socket) && linger->is_on && !linger->seconds)))
		fail(socket->peer, ECONNRESET);
	shut_down(socket, SHUT_RDWR);
	set_peer(socket, NULL);
}

long sys_shutdown(int number, int how)
{
	struct socket *socket;
	long error = socket_find(&socket, number);

	if (error || (unsigned)how > SHUT_RDWR)
		return error ?: -EINVAL;
	if (socket->is_listening) {
		if (how != SHUT_WR)
			stop_listening(socket);
		return 0;
	}
	if (socket_is_tcp(socket) && !socket->is_connected)
		return -ENOTCONN;
	shut_down(socket, how);
	return socket->is_connected || socket->family == AF_UNIX ? 0 : -ENOTCONN;
}

long sys_bind(int number, uint64_t from, uint32_t size)
{
	struct socket *socket;
	struct address address;

	return socket_find(&socket, number) ?: address_in(&address, socket, from, size) ?: name_bind(socket, &address);
}

long sys_listen(int number, unsigned backlog)
{
	struct socket *socket;
	long error = socket_find(&socket, number);

	if (error || socket->type == SOCK_DGRAM)
		return error ?: -EOPNOTSUPP;
	if (socket->is_connected || (socket->family == AF_UNIX && !socket->name_key))
		return -EINVAL;
	if (name_ensure(socket) || (socket_is_tcp(socket) && name_is_taken(socket, &socket->local)))
		return -EADDRINUSE;
	socket->is_listening = true;
	socket->backlog = min_u64(backlog, SOMAXCONN);
	if (socket->family == AF_UNIX)
		socket->credentials = own_credentials();
	channel_changed(&socket->room);
	return 0;
}

static void join_listener(struct socket *client, struct socket *listener, const struct address *to)
{
	struct socket *server = socket_create(listener->family, listener->type);

	server->options = listener->options;
	server->local = client->remote = client->family == AF_UNIX ? listener->local : *to;
	server->remote = client->local = name_as_seen(client, to);
	connection_join(client, server);
	if (client->family == AF_UNIX)
		client->peer_credentials = listener->credentials;
	TAILQ_INSERT_TAIL(&listener->unaccepted, server, in_unaccepted);
	listener->queued++;
	socket_changed(listener);
	socket_changed(client);
}

static long connect_unix(struct socket *socket, struct address *to, bool nonblocking)
{
	uint64_t deadline = socket_deadline(socket->options.send_timeout, nonblocking);
	struct socket *listener;
	long error = 0;

	while (!error) {
		if (socket->is_connected || socket->is_listening)
			return socket->is_connected ? -EISCONN : -EINVAL;
		error = name_find(&listener, socket, to);
		if (!error && listener->queued <= listener->backlog) {
			join_listener(socket, listener, to);
			break;
		}
		error = error ?: socket_wait(&listener->room, deadline);
	}
	return error;
}

/*
 * Linux ignores a connection beyond the backlog until the client tries again, a second later. Here
 * it joins the queue at once.
 */
static long connect_tcp(struct socket *socket, struct address *to, bool nonblocking)
{
	struct socket *listener;

	if (socket->is_connecting) {
		socket->is_connecting = false;
		return socket->is_connected ? 0 : socket_take_error(socket) ?: -ECONNABORTED;
	}
	if (socket->is_connected || socket->is_listening)
		return -EISCONN;
	long error = name_ensure(socket) ? -EADDRNOTAVAIL : name_find(&listener, socket, to);

	socket->input_ended = socket->output_ended = false;
	if (!error)
		join_listener(socket, listener, to);
	if (!nonblocking || (error && error != -ECONNREFUSED))
		return error;
	if (error)
		fail(socket, ECONNREFUSED);
	socket->is_connecting = true;
	return -EINPROGRESS;
}

static long connect_datagram(struct socket *socket, struct address *to)
{
	struct socket *receiver;
	long error = name_ensure(socket) ?: name_find(&receiver, socket, to);

	if (error && (socket->family == AF_UNIX || error != -ECONNREFUSED))
		return error;
	if (socket->family == AF_UNIX)
		set_peer(socket, socket_get(receiver));
	socket->local = name_as_seen(socket, to);
	socket->remote = *to;
	socket->is_connected = true;
	socket_changed(socket);
	return 0;
}

long sys_connect(int number, uint64_t from, uint32_t size)
{
	struct socket *socket;
	struct address to;
	uint16_t family;
	long error = socket_find(&socket, number) ?: copy_in(&family, from, sizeof(family));

	if (!error && family == AF_UNSPEC && socket->type == SOCK_DGRAM) {
		set_peer(socket, NULL);
		return 0;
	}
	error = error ?: address_in(&to, socket, from, size);
	if (error || socket->family == AF_NETLINK)
		return error;
	struct file *file = file_get(socket->file);

	if (socket->type == SOCK_DGRAM)
		error = connect_datagram(socket, &to);
	else if (socket->family == AF_UNIX)
		error = connect_unix(socket, &to, file->flags & O_NONBLOCK);
	else
		error = connect_tcp(socket, &to, file->flags & O_NONBLOCK);
	file_put(file);
	return error;
}

/* The connection stays in the queue if there is no descriptor for it. */
static long accept_next(struct socket *listener, int flags)
{
	uint64_t deadline = socket_deadline(listener->options.receive_timeout,
					    listener->file->flags & O_NONBLOCK);
	long error = 0;

	while (!error && listener->is_listening && !listener->queued)
		error = socket_wait(&listener->channel, deadline);
	if (error || !listener->is_listening)
		return error ?: -EINVAL;
	return descriptor_lowest_free(0) < 0 ? -EMFILE
					     : socket_open(take_unaccepted(listener), flags);
}

long sys_accept4(int number, uint64_t to, uint64_t size_at, int flags)
{
	struct socket *listener;
	long error = flags & ~(O_CLOEXEC | O_NONBLOCK) ? -EINVAL : socket_find(&listener, number);

	if (error || listener->type == SOCK_DGRAM)
		return error ?: -EOPNOTSUPP;
	struct file *file = file_get(listener->file);
	long accepted = accept_next(listener, flags);

	file_put(file);
	error = accepted >= 0 && to ? sys_getpeername((int)accepted, to, size_at) : 0;
	if (error)
		descriptor_close((int)accepted);
	return error ?: accepted;
}

long sys_getsockname(int number, uint64_t to, uint64_t size_at)
{
	struct socket *socket;

	return socket_find(&socket, number)
		       ?: address_out_sized(&socket->local, socket->family, to, size_at);
}

long sys_getpeername(int number, uint64_t to, uint64_t size_at)
{
	struct socket *socket;
	long error = socket_find(&socket, number);

	if (error || !socket->is_connected)
		return error ?: -ENOTCONN;
	return address_out_sized(&socket->remote, socket->family, to, size_at);
}
