/* Sending and receiving: when a call waits, and how it fails. */
#include "kernel/linux/files/pipe.h"
#include "kernel/linux/sockets/socket.h"

#define MAX_UDP_SIZE    65507
#define MAX_UDP6_SIZE   65527
#define MAX_PACKET_SIZE MIB
#define PACKET_OVERHEAD 32 /* the part of a Unix socket's send buffer that no packet may use */

/* Consumes bytes that nobody will receive. */
static long lose(struct transfer *transfer)
{
	transfer->done += transfer->left;
	transfer->left = 0;
	return 0;
}

static size_t largest_packet(const struct socket *socket)
{
	return min_u64((size_t)socket->options.values[OPTION_SEND_BUFFER] - PACKET_OVERHEAD,
		       MAX_PACKET_SIZE);
}

/* TCP learns that its peer has gone only from the answer to the next write. */
static long send_connected(struct socket *socket, struct message *message, uint64_t deadline)
{
	struct transfer *transfer = message->transfer;
	struct socket *peer = socket->peer;
	long error = 0;

	if (socket->type == SOCK_SEQPACKET && transfer->left > largest_packet(socket))
		return -EMSGSIZE;
	while (!error) {
		if (socket->error && socket_is_tcp(socket) && !transfer->done)
			return socket_take_error(socket);
		if (!peer || socket->output_ended)
			return peer || socket_is_tcp(socket) ? -EPIPE : -ENOTCONN;
		if (!transfer->left && socket->type == SOCK_STREAM)
			break;
		if (peer->is_closed) {
			socket->error = EPIPE;
			socket->output_ended = true;
			socket_changed(socket);
			return lose(transfer);
		}
		if (!packets_has_room(peer, socket)) {
			error = socket_wait(&peer->room, deadline);
			continue;
		}
		packets_put(peer, message, NULL);
		if (!transfer->left)
			break;
	}
	return error;
}

static long send_unix_datagram(struct socket *socket, struct message *message, uint64_t deadline)
{
	struct socket *receiver = socket->peer;
	long error = message->has_address ? name_find(&receiver, socket, &message->address)
		     : receiver           ? 0
					  : -ENOTCONN;

	if (error || message->transfer->left > largest_packet(socket))
		return error ?: -EMSGSIZE;
	socket_get(receiver);
	while (!error && !packets_has_room(receiver, socket))
		error = socket_wait(&receiver->room, deadline);
	if (receiver->is_closed || receiver->input_ended)
		error = receiver->is_closed ? -ECONNREFUSED : -EPIPE;
	else if (receiver->peer && receiver->peer != socket)
		error = -EPERM;
	if (!error)
		packets_put(receiver, message, socket->local.path_size ? &socket->local : NULL);
	socket_put(receiver);
	return error;
}

/* UDP never waits. It loses a datagram that finds a full socket, or none. */
static long send_udp(struct socket *socket, struct message *message)
{
	struct address *to = message->has_address ? &message->address : &socket->remote;
	struct socket *receiver;

	if (!message->has_address && !socket->is_connected)
		return -EDESTADDRREQ;
	if (message->transfer->left > (host_is_ipv4(&to->host) ? MAX_UDP_SIZE : MAX_UDP6_SIZE))
		return -EMSGSIZE;
	if (socket->error || !to->port)
		return socket_take_error(socket) ?: -EINVAL;
	long error = name_ensure(socket) ?: name_find(&receiver, socket, to);

	if (error && error != -ECONNREFUSED)
		return error;
	if (error && socket->is_connected) {
		socket->error = ECONNREFUSED;
		socket_changed(socket);
	}
	if (error || !packets_has_room(receiver, socket))
		return lose(message->transfer);
	struct address from = name_as_seen(socket, to);

	packets_put(receiver, message, &from);
	return 0;
}

long socket_send(struct socket *socket, struct message *message)
{
	uint64_t deadline =
		socket_deadline(socket->options.send_timeout, message->transfer->nonblocking);

	if (message->flags & (MSG_OOB | MSG_FASTOPEN))
		return -EOPNOTSUPP;
	if (socket->family == AF_NETLINK) {
		interface_answer(socket, message->transfer);
		return lose(message->transfer);
	}
	if (socket->type == SOCK_DGRAM) {
		if (socket->output_ended)
			return -EPIPE;
		return socket_is_udp(socket) ? send_udp(socket, message)
					     : send_unix_datagram(socket, message, deadline);
	}
	long error = send_connected(socket, message, deadline);

	if (socket->type != SOCK_STREAM || message->flags & MSG_NOSIGNAL || message->transfer->done)
		return error;
	return pipe_signal(error);
}

/* A stream gives all that it holds before its error, and the other types give the error first. */
long socket_receive(struct socket *socket, struct message *message)
{
	struct transfer *transfer = message->transfer;
	uint64_t deadline = socket_deadline(socket->options.receive_timeout, transfer->nonblocking);
	bool is_stream = socket->type == SOCK_STREAM;
	bool wants_all = is_stream && (message->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	long error = message->flags & MSG_OOB        ? -EINVAL
		     : message->flags & MSG_ERRQUEUE ? -EAGAIN
						     : 0;

	while (!error) {
		if (!TAILQ_EMPTY(&socket->packets) && (is_stream || !socket->error)) {
			packets_take(socket, message);
			if (!wants_all || !transfer->left || message->rights)
				break;
		}
		if (socket->error && socket->error != EPIPE)
			return transfer->done ? 0 : socket_take_error(socket);
		if (socket->input_ended)
			break;
		if (!socket->is_connected && socket->type != SOCK_DGRAM)
			return is_stream && socket->family == AF_UNIX ? -EINVAL : -ENOTCONN;
		error = socket_wait(&socket->channel, deadline);
	}
	return error;
}
