/*
 * There is no network, so sockets cannot be made. Connected pairs can, as run-time libraries use
 * them in place of pipes. They carry a stream of bytes or packets, and nothing else.
 */
#include "kernel/linux/calls.h"
#include "kernel/linux/files/packet.h"

/* Linux's exported headers leave these to the C library. */
#define AF_UNIX          1
#define SOCK_STREAM      1
#define SOCK_SEQPACKET   5
#define MSG_PEEK         0x2
#define MSG_TRUNC        0x20
#define MSG_DONTWAIT     0x40
#define MSG_EOR          0x80
#define MSG_WAITALL      0x100
#define MSG_NOSIGNAL     0x4000
#define MSG_CMSG_CLOEXEC 0x40000000
#define SHUT_RD          0
#define SHUT_WR          1
#define SHUT_RDWR        2

#define KNOWN_FLAGS                                                                   \
	(MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT | MSG_EOR | MSG_WAITALL | MSG_NOSIGNAL | \
	 MSG_CMSG_CLOEXEC)

struct msghdr {
	uint64_t name;
	uint32_t name_size;
	uint64_t vector, count;
	uint64_t control, control_size;
	int flags;
};

/* Each end reads from its own node's pipe, and writes to that of its peer in file->state. */
static struct pipe *incoming(const struct file *file)
{
	return file->node->pipe;
}

static struct pipe *outgoing(const struct file *file)
{
	return ((struct node *)file->state)->pipe;
}

static void shut_down(struct file *file, int how)
{
	if (how != SHUT_WR)
		incoming(file)->readers = incoming(file)->writers = 0;
	if (how != SHUT_RD)
		outgoing(file)->readers = outgoing(file)->writers = 0;
	channel_changed(&incoming(file)->channel);
	channel_changed(&outgoing(file)->channel);
}

static void socket_close(struct file *file)
{
	if (!file->state)
		return;
	shut_down(file, SHUT_RDWR);
	packets_discard(incoming(file));
	node_put(file->state);
}

/* Returns an error, 0, or the whole size of a packet. */
static long receive(struct file *file, struct transfer *transfer, int flags)
{
	struct pipe *pipe = incoming(file);
	long error;

	if (pipe->has_packets)
		return packet_read(pipe, transfer, flags & MSG_PEEK);
	if (flags & MSG_PEEK)
		return pipe_peek(pipe, transfer);
	do
		error = pipe_read(pipe, transfer);
	while (flags & MSG_WAITALL && !error && transfer->left && pipe->writers);
	return error;
}

static long send(struct file *file, struct transfer *transfer, int flags)
{
	struct pipe *pipe = outgoing(file);

	if (pipe->has_packets)
		return packet_write(pipe, transfer);
	long error = pipe_write(pipe, transfer);

	return flags & MSG_NOSIGNAL ? error : pipe_signal(error);
}

static long socket_read(struct file *file, struct transfer *transfer)
{
	long result = receive(file, transfer, 0);

	return result < 0 ? result : 0;
}

static long socket_write(struct file *file, struct transfer *transfer)
{
	return send(file, transfer, 0);
}

static unsigned socket_poll(struct file *file, uint64_t *changes)
{
	unsigned events =
		pipe_poll_read(incoming(file)) | (pipe_poll_write(outgoing(file)) & POLL_WRITABLE);

	channel_poll(&incoming(file)->channel, changes);
	channel_poll(&outgoing(file)->channel, changes);
	if (!incoming(file)->writers)
		events |= POLL_READABLE | POLLRDHUP | (outgoing(file)->writers ? 0U : POLLHUP);
	return events;
}

static const struct file_operations socket_operations = {
	.close = socket_close,
	.read = socket_read,
	.write = socket_write,
	.poll = socket_poll,
};

static void connect_to(struct file *file, struct file *peer, int kind)
{
	struct pipe *pipe = file->node->pipe = NEW(struct pipe);

	file->state = node_get(peer->node);
	pipe->readers = pipe->writers = 1;
	pipe->has_packets = kind == SOCK_SEQPACKET;
	TAILQ_INIT(&pipe->packets);
}

long sys_socketpair(int family, int type, int protocol, uint64_t address)
{
	int flags = type & (O_CLOEXEC | O_NONBLOCK), kind = type ^ flags;

	if (family != AF_UNIX)
		return -EAFNOSUPPORT;
	if (protocol || (kind != SOCK_STREAM && kind != SOCK_SEQPACKET))
		return -EPROTONOSUPPORT;
	long first = descriptor_open_unnamed(&socket_operations, S_IFSOCK, O_RDWR | flags);
	long second = descriptor_open_unnamed(&socket_operations, S_IFSOCK, O_RDWR | flags);

	if (first >= 0 && second >= 0) {
		connect_to(descriptor_file((int)first), descriptor_file((int)second), kind);
		connect_to(descriptor_file((int)second), descriptor_file((int)first), kind);
	}
	return descriptor_pair_out(address, first, second);
}

long socket_check(int number)
{
	struct file *file = descriptor_file(number);

	return !file ? -EBADF : file->operations != &socket_operations ? -ENOTSOCK : 0;
}

/* Replaces `*flags` with those that recvmsg reports. */
static long exchange(int number, struct transfer *transfer, int *flags, bool sending)
{
	long result = socket_check(number);
	int asked = *flags;

	if (result || asked & ~KNOWN_FLAGS)
		return result ?: -EOPNOTSUPP;
	struct file *file = file_get(descriptor_file(number));

	transfer->nonblocking = asked & MSG_DONTWAIT || file->flags & O_NONBLOCK;
	result = sending ? send(file, transfer, asked) : receive(file, transfer, asked);
	file_put(file);
	*flags = (asked & MSG_CMSG_CLOEXEC) | (result > (long)transfer->done ? MSG_TRUNC : 0);
	if (result > 0)
		return asked & MSG_TRUNC ? result : (long)transfer->done;
	return transfer_result(transfer, result);
}

long sys_sendto(int number, uint64_t address, size_t size, int flags)
{
	struct transfer transfer;

	return transfer_buffer(&transfer, address, size)
		       ?: exchange(number, &transfer, &flags, true);
}

/* The peer has no name. */
long sys_recvfrom(int number, uint64_t address, size_t size, int flags, uint64_t name,
		  uint64_t name_size_address)
{
	struct transfer transfer;
	uint32_t name_size = 0;
	long result = transfer_buffer(&transfer, address, size)
			      ?: exchange(number, &transfer, &flags, false);

	if (result < 0 || !name)
		return result;
	return copy_out(name_size_address, &name_size, sizeof(name_size)) ?: result;
}

static long read_message(struct msghdr *message, struct transfer *transfer, uint64_t address)
{
	return copy_in(message, address, sizeof(*message))
		       ?: transfer_vector(transfer, message->vector, message->count);
}

long sys_sendmsg(int number, uint64_t address, int flags)
{
	struct msghdr message;
	struct transfer transfer;
	long error = read_message(&message, &transfer, address);

	if (error)
		return error;
	return message.control_size ? -EOPNOTSUPP : exchange(number, &transfer, &flags, true);
}

long sys_recvmsg(int number, uint64_t address, int flags)
{
	struct msghdr message;
	struct transfer transfer;
	long result = read_message(&message, &transfer, address)
			      ?: exchange(number, &transfer, &flags, false);

	if (result < 0)
		return result;
	message.name_size = 0;
	message.control_size = 0;
	message.flags = flags;
	return copy_out(address, &message, sizeof(message)) ?: result;
}

long sys_shutdown(int number, int how)
{
	long error = (unsigned)how > SHUT_RDWR ? -EINVAL : socket_check(number);

	if (!error)
		shut_down(descriptor_file(number), how);
	return error;
}

/* Both ends are unnamed, so their address consists only of the family. */
long sys_getsockname(int number, uint64_t address, uint64_t size_address)
{
	uint16_t family = AF_UNIX;
	uint32_t room, size = sizeof(family);

	return socket_check(number) ?: copy_in(&room, size_address, sizeof(room))
		       ?: copy_out(address, &family, min_u64(room, size))
		       ?: copy_out(size_address, &size, sizeof(size));
}

long socket_refuse(int number)
{
	return socket_check(number) ?: -EOPNOTSUPP;
}
