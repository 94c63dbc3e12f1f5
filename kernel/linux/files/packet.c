/* The queue of packets in one direction of a SOCK_SEQPACKET socket pair. */
#include "kernel/linux/files/packet.h"

/* The largest packet that fits in Linux's default send buffer. */
#define MAX_PACKET (208 * KIB - 32)

/* The header counts towards the pipe's head and tail, so an empty packet is readable too. */
struct packet {
	TAILQ_ENTRY(packet) in_pipe;
	size_t size;
	char bytes[];
};

/* A pipe that polls as writable accepts a whole packet, even beyond its capacity. */
long packet_write(struct pipe *pipe, struct transfer *transfer)
{
	DEBUG_ASSERT(pipe->has_packets);
	size_t size = transfer->left;
	long error = size > MAX_PACKET ? -EMSGSIZE : 0;

	while (!error && !pipe_poll_write(pipe))
		error = channel_wait(&pipe->channel, transfer);
	if (error || !pipe->readers)
		return error ?: -EPIPE;
	struct packet *packet = need(heap_alloc(sizeof(*packet) + size));

	packet->size = transfer_take(transfer, packet->bytes, size);
	if (transfer->faulted) {
		heap_free(packet);
		transfer->done = 0;
		return -EFAULT;
	}
	TAILQ_INSERT_TAIL(&pipe->packets, packet, in_pipe);
	pipe->head += sizeof(*packet) + size;
	channel_changed(&pipe->channel);
	return 0;
}

static void drop_first(struct pipe *pipe)
{
	struct packet *packet = TAILQ_FIRST(&pipe->packets);

	TAILQ_REMOVE(&pipe->packets, packet, in_pipe);
	pipe->tail += sizeof(*packet) + packet->size;
	heap_free(packet);
	channel_changed(&pipe->channel);
}

long packet_read(struct pipe *pipe, struct transfer *transfer, bool peeking)
{
	long error = pipe_await(pipe, transfer);
	const struct packet *packet = TAILQ_FIRST(&pipe->packets);

	if (error || !packet)
		return error;
	size_t size = packet->size;

	transfer_give(transfer, packet->bytes, size);
	if (transfer->faulted)
		transfer->done = 0;
	if (!peeking)
		drop_first(pipe);
	return transfer->faulted ? -EFAULT : (long)size;
}

void packets_discard(struct pipe *pipe)
{
	while (!TAILQ_EMPTY(&pipe->packets))
		drop_first(pipe);
}
