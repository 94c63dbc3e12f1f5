/* The queue of packets in a socket. In a stream, later bytes fill up the last packet. */
#include "kernel/linux/sockets/socket.h"

#define LARGEST_STREAM_BLOCK (32 * KIB)

struct packet {
	TAILQ_ENTRY(packet) in_socket;
	struct address *sender; /* NULL if it has no name */
	struct rights *rights;
	uint32_t start, end, capacity; /* the bytes from `start` to `end` are unread */
	char bytes[];
};

/* A packet's header counts as queued too, so that empty packets cannot pile up without limit. */
bool packets_has_room(struct socket *receiver, const struct socket *sender)
{
	size_t sending = (size_t)sender->options.values[OPTION_SEND_BUFFER];
	size_t receiving = (size_t)receiver->options.values[OPTION_RECEIVE_BUFFER];
	size_t limit = sender->family == AF_UNIX ? sending
		       : socket_is_udp(sender)   ? receiving
						 : sending + receiving;

	receiver->is_full |= receiver->queued >= limit;
	return receiver->queued < limit;
}

void packets_shrank(struct socket *socket)
{
	if (socket->is_full)
		channel_changed(&socket->room);
	socket->is_full = false;
}

static struct packet *append(struct socket *socket, size_t capacity)
{
	struct packet *packet = need(heap_alloc(sizeof(*packet) + capacity));

	packet->capacity = (uint32_t)capacity;
	TAILQ_INSERT_TAIL(&socket->packets, packet, in_socket);
	socket->queued += sizeof(*packet);
	return packet;
}

static void drop(struct socket *socket, struct packet *packet)
{
	struct rights *rights = packet->rights;

	TAILQ_REMOVE(&socket->packets, packet, in_socket);
	socket->queued -= sizeof(*packet) + packet->end - packet->start;
	heap_free(packet->sender);
	heap_free(packet);
	rights_drop(rights);
}

/* The heap's blocks are powers of two, so a packet of a stream may as well use all of one. */
static struct packet *stream_packet(struct socket *socket, const struct message *message)
{
	struct packet *last = TAILQ_LAST(&socket->packets, packet_queue);
	size_t block = 2 * sizeof(void *);

	if (last && last->end < last->capacity && !last->rights && !message->rights)
		return last;
	while (block < min_u64(sizeof(*last) + message->transfer->left, LARGEST_STREAM_BLOCK))
		block *= 2;
	return append(socket, block - sizeof(*last));
}

void packets_put(struct socket *receiver, struct message *message, const struct address *sender)
{
	struct transfer *transfer = message->transfer;
	bool is_stream = receiver->type == SOCK_STREAM;
	struct packet *packet =
		is_stream ? stream_packet(receiver, message) : append(receiver, transfer->left);
	size_t size = transfer_take(transfer, packet->bytes + packet->end,
				    packet->capacity - packet->end);

	packet->end += (uint32_t)size;
	receiver->queued += size;
	if (transfer->faulted && (!is_stream || !packet->end)) {
		transfer->done -= size;
		drop(receiver, packet);
		return;
	}
	if (sender)
		packet->sender = memcpy(NEW(struct address), sender, sizeof(*sender));
	packet->rights = message->rights;
	message->rights = NULL;
	socket_changed(receiver);
}

static void take_rights(struct packet *packet, struct message *message)
{
	message->rights = message->flags & MSG_PEEK ? rights_copy(packet->rights) : packet->rights;
	if (!(message->flags & MSG_PEEK))
		packet->rights = NULL;
}

static void take_packet(struct socket *socket, struct message *message)
{
	struct packet *packet = TAILQ_FIRST(&socket->packets);

	message->size = packet->end;
	message->has_address = packet->sender;
	if (packet->sender)
		message->address = *packet->sender;
	transfer_give(message->transfer, packet->bytes, packet->end);
	if (message->transfer->faulted)
		message->transfer->done = message->size = 0;
	take_rights(packet, message);
	if (!(message->flags & MSG_PEEK))
		drop(socket, packet);
}

/* A read ends with the bytes that came with files. */
static void take_stream(struct socket *socket, struct message *message)
{
	for (struct packet *packet = TAILQ_FIRST(&socket->packets), *next;
	     packet && message->transfer->left && !message->rights; packet = next) {
		size_t size = transfer_give(message->transfer, packet->bytes + packet->start,
					    packet->end - packet->start);

		next = TAILQ_NEXT(packet, in_socket);
		if (size)
			take_rights(packet, message);
		if (message->flags & MSG_PEEK)
			continue;
		packet->start += (uint32_t)size;
		socket->queued -= size;
		if (packet->start == packet->end)
			drop(socket, packet);
	}
}

void packets_take(struct socket *socket, struct message *message)
{
	DEBUG_ASSERT(!TAILQ_EMPTY(&socket->packets) && !message->rights);
	if (socket->type == SOCK_STREAM)
		take_stream(socket, message);
	else
		take_packet(socket, message);
	packets_shrank(socket);
}

/* For datagrams, Linux gives the size of the next one alone. */
size_t packets_unread(const struct socket *socket)
{
	const struct packet *packet;
	size_t size = 0;

	TAILQ_FOREACH(packet, &socket->packets, in_socket) {
		size += packet->end - packet->start;
		if (socket->type == SOCK_DGRAM)
			break;
	}
	return size;
}

void packets_discard(struct socket *socket)
{
	for (struct packet *packet = TAILQ_FIRST(&socket->packets), *next; packet; packet = next) {
		next = TAILQ_NEXT(packet, in_socket);
		drop(socket, packet);
	}
}
