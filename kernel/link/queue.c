#include <string.h>

#include "arch/x86/tsc.h"
#include "drivers/virtio/console.h"
#include "kernel/link/queue.h"
#include "kernel/mm/memory.h"

#define MAX_SIZE      (256 * MIB) /* six hours at 115200 baud */
#define RAM_SHARE     8
#define PATIENCE_NS   (5 * NS_PER_SECOND)
#define PROGRESS_STEP (16 * KIB)
#define BITS_PER_BYTE 10
#define UNKNOWN_BAUD  115200

const char *queue_start(struct queue *queue, const struct plan *plan)
{
	const char *problem = uart_find(&queue->uart, plan->uart.address, plan->uart.baud);

	queue->options = (struct wire_options){
		.stream =
			(uint32_t)(rdtsc() ^ (uint64_t)plan->recorded_at ^ plan->size ^ plan->seed),
		.text_safe = plan->flags & PLAN_TEXT_SAFE,
		.repeated = plan->then == PLAN_THEN_HALT,
	};
	queue->is_dead = problem;
	queue->is_unpaced = (plan->flags & (PLAN_UNPACED | PLAN_HOLD)) == PLAN_UNPACED;
	if (problem || queue->is_unpaced)
		return problem;
	queue->size = MAX_SIZE;
	while (queue->size > memory_total() / RAM_SHARE)
		queue->size /= 2;
	queue->bytes = boot_alloc_uncleared(queue->size);
	return NULL;
}

static size_t send_queued(struct queue *queue)
{
	uint64_t at = queue->tail & (queue->size - 1);
	const uint8_t *bytes = queue->bytes + at, *frame_end = NULL;
	size_t size = min_u64(min_u64(queue->head - queue->tail, queue->size - at),
			      queue->uart.fifo_size);

	if (queue->tail - queue->progress_at >= PROGRESS_STEP)
		frame_end = memchr(bytes, '\n', size);
	size = uart_send(&queue->uart, bytes, frame_end ? (size_t)(frame_end - bytes) + 1 : size);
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
		sent = uart_send(&queue->uart, queue->progress + queue->progress_sent,
				 queue->progress_size - queue->progress_sent);
		queue->progress_sent += sent;
	} else {
		sent = send_queued(queue);
	}
	return max_u64(sent, 1) * BITS_PER_BYTE * NS_PER_SECOND /
	       (queue->uart.baud ? queue->uart.baud : UNKNOWN_BAUD);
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

/* These waits have no deadline: only a reader that has stalled holds up an emulated device. */
static void send_now(struct queue *queue, const uint8_t *bytes, size_t size)
{
	queue->tail = queue->head += size;
	if (queue->has_console) {
		virtio_console_send(bytes, size);
		return;
	}
	for (const uint8_t *end = bytes + size; bytes < end;)
		bytes += uart_send(&queue->uart, bytes, (size_t)(end - bytes));
	if (queue->head >= WIRE_UART_BYTES && queue->head - size < WIRE_UART_BYTES)
		queue->has_console = virtio_console_open();
}

void queue_put(void *context, const uint8_t *bytes, size_t size)
{
	struct queue *queue = context;

	if (queue->is_unpaced && !queue->is_dead) {
		send_now(queue, bytes, size);
		return;
	}
	while (size && !queue->is_dead) {
		uint64_t at = queue->head & (queue->size - 1),
			 part = min_u64(size, queue->size - at);

		queue_drain(queue, queue->size - part);
		memcpy(queue->bytes + at, bytes, part);
		queue->head += part;
		bytes += part;
		size -= part;
	}
}
