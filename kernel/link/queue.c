/* The ring buffer between the encoder and a slow transport, and the frames that report its fill. */
#include <string.h>

#include "arch/x86/tsc.h"
#include "kernel/link/queue.h"
#include "kernel/mm/memory.h"

#define MAX_SIZE    (256 * MIB) /* six hours at 115200 baud */
#define RAM_SHARE   8           /* the buffer takes at most one part in this many of all memory */
#define PATIENCE_NS (5 * NS_PER_SECOND)

const char *queue_start(struct queue *queue, const struct plan *plan)
{
	const char *problem = transports_start(plan, &queue->transport);

	queue->options = (struct wire_options){
		.stream =
			(uint32_t)(rdtsc() ^ (uint64_t)plan->wall_clock ^ plan->size ^ plan->seed),
		.text_safe = plan->flags & PLAN_TEXT_SAFE,
		.repeated = plan->then == PLAN_THEN_HALT,
	};
	queue->is_dead = problem;
	if (problem || queue->transport->is_direct)
		return problem;
	queue->size = MAX_SIZE;
	while (queue->size > memory_total() / RAM_SHARE)
		queue->size /= 2;
	queue->bytes = boot_alloc_uncleared(queue->size);
	return NULL;
}

/*
 * Sends one burst from the queue. After every PROGRESS_STEP bytes it stops at the end of a frame,
 * so that a progress frame can follow, which tells the host how much is still queued.
 */
static size_t send_queued(struct queue *queue)
{
	uint64_t at = queue->tail & (queue->size - 1);
	const uint8_t *bytes = queue->bytes + at, *frame_end = NULL;
	size_t size = min_u64(min_u64(queue->head - queue->tail, queue->size - at),
			      queue->transport->burst_size);

	if (queue->tail - queue->progress_at >= PROGRESS_STEP)
		frame_end = memchr(bytes, '\n', size);
	size = queue->transport->send(bytes, frame_end ? (size_t)(frame_end - bytes) + 1 : size);
	queue->tail += size;
	if (size && frame_end && queue->head != queue->tail) {
		queue->progress_at = queue->tail;
		queue->progress_size =
			wire_progress(queue->options, queue->head - queue->tail, queue->progress);
		queue->progress_sent = 0;
	}
	return size;
}

uint64_t queue_pump(struct queue *queue)
{
	size_t sent;

	if (queue->is_dead || queue->head == queue->tail)
		return 0;
	if (queue->progress_sent < queue->progress_size) {
		sent = queue->transport->send(queue->progress + queue->progress_sent,
					      queue->progress_size - queue->progress_sent);
		queue->progress_sent += sent;
	} else {
		sent = send_queued(queue);
	}
	return max_u64(sent, 1) * NS_PER_SECOND / queue->transport->bytes_per_second;
}

void queue_drain(struct queue *queue, uint64_t left)
{
	while (!queue->is_dead && queue->head - queue->tail > left) {
		uint64_t before = queue->tail, deadline = tsc_deadline(PATIENCE_NS);

		while (queue->tail == before && !queue->is_dead) {
			queue->is_dead = rdtsc() > deadline;
			queue_pump(queue);
		}
	}
}

void queue_put(void *context, const uint8_t *bytes, size_t size)
{
	struct queue *queue = context;

	transports_send(bytes, size);
	while (size && queue->bytes && !queue->is_dead) {
		uint64_t at = queue->head & (queue->size - 1),
			 part = min_u64(size, queue->size - at);

		queue_drain(queue, queue->size - part);
		memcpy(queue->bytes + at, bytes, part);
		queue->head += part;
		bytes += part;
		size -= part;
	}
}
