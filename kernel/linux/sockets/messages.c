/* The system calls that send and receive. They all come down to a struct msghdr. */
#include <linux/uio.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/sockets/socket.h"

typedef long exchange_function(struct socket *socket, struct message *message,
			       struct msghdr *header);

/* A connected stream ignores a destination. */
static long send_message(struct socket *socket, struct message *message, struct msghdr *header)
{
	long error = 0;

	message->has_address = header->name && header->name_size && socket->type == SOCK_DGRAM;
	if (message->has_address)
		error = address_in(&message->address, socket, header->name, header->name_size);
	error = error ?: rights_in(&message->rights, socket, header) ?: socket_send(socket, message);
	return transfer_result(message->transfer, error);
}

static long receive_message(struct socket *socket, struct message *message, struct msghdr *header)
{
	long result = transfer_result(message->transfer, socket_receive(socket, message));

	if (result < 0)
		return result;
	bool is_cut = message->size > (size_t)result;

	header->flags = (message->flags & MSG_CMSG_CLOEXEC) | (is_cut ? MSG_TRUNC : 0);
	rights_out(message->rights, header);
	if (is_cut && message->flags & MSG_TRUNC)
		result = (long)message->size;
	if (!header->name)
		return result;
	return address_out(message->has_address ? &message->address : NULL, socket->family,
			   header->name, &header->name_size)
		       ?: result;
}

static long exchange(exchange_function *function, int number, struct transfer *transfer,
		     struct msghdr *header, int flags)
{
	struct message message = {.transfer = transfer, .flags = flags};
	struct socket *socket;
	long result = socket_find(&socket, number);

	if (result)
		return result;
	struct file *file = file_get(socket->file);

	transfer->nonblocking = flags & MSG_DONTWAIT || file->flags & O_NONBLOCK;
	result = function(socket, &message, header);
	rights_drop(message.rights);
	file_put(file);
	return result;
}

long sys_sendto(int number, uint64_t address, size_t size, int flags, uint64_t name,
		uint32_t name_size)
{
	struct msghdr header = {.name = name, .name_size = name_size};
	struct transfer transfer;

	return transfer_buffer(&transfer, address, size)
		       ?: exchange(send_message, number, &transfer, &header, flags);
}

long sys_recvfrom(int number, uint64_t address, size_t size, int flags, uint64_t name,
		  uint64_t size_at)
{
	struct msghdr header = {.name = name};
	struct transfer transfer;

	if (name && copy_in(&header.name_size, size_at, sizeof(header.name_size)))
		return -EFAULT;
	long result = transfer_buffer(&transfer, address, size)
			      ?: exchange(receive_message, number, &transfer, &header, flags);

	if (result < 0 || !name)
		return result;
	return copy_out(size_at, &header.name_size, sizeof(header.name_size)) ?: result;
}

static long exchange_at(exchange_function *function, int number, uint64_t address, int flags)
{
	struct msghdr header;
	struct transfer transfer;

	if (copy_in(&header, address, sizeof(header)))
		return -EFAULT;
	if (header.count > UIO_MAXIOV)
		return -EMSGSIZE;
	long result = transfer_vector(&transfer, header.vector, header.count)
			      ?: exchange(function, number, &transfer, &header, flags);

	if (result < 0 || function == send_message)
		return result;
	return copy_out(address, &header, sizeof(header)) ?: result;
}

long sys_sendmsg(int number, uint64_t address, int flags)
{
	return exchange_at(send_message, number, address, flags);
}

long sys_recvmsg(int number, uint64_t address, int flags)
{
	return exchange_at(receive_message, number, address, flags);
}

/* As on Linux, the deadline is looked at only after each message. */
static long exchange_many(exchange_function *function, int number, uint64_t address, unsigned count,
			  int flags, uint64_t deadline)
{
	long done = 0;

	while (done < count && done < UIO_MAXIOV && (!done || deadline_remaining(deadline))) {
		long result = exchange_at(function, number, address, flags);
		uint32_t size = (uint32_t)result;

		if (result >= 0)
			result = copy_out(address + offsetof(struct mmsghdr, size), &size,
					  sizeof(size));
		if (result)
			return done ?: result;
		done++;
		address += sizeof(struct mmsghdr);
		flags |= flags & MSG_WAITFORONE ? MSG_DONTWAIT : 0;
	}
	return done;
}

long sys_sendmmsg(int number, uint64_t address, unsigned count, int flags)
{
	return exchange_many(send_message, number, address, count, flags, TASK_FOREVER);
}

long sys_recvmmsg(int number, uint64_t address, unsigned count, int flags, uint64_t timeout)
{
	uint64_t deadline;

	return deadline_in(&deadline, timeout, CLOCK_MONOTONIC, false)
		       ?: exchange_many(receive_message, number, address, count, flags, deadline);
}
