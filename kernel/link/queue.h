/* Bytes on their way to the UART. The link's lock guards all of it. */
#pragma once

#include "common/plan.h"
#include "common/wire/wire.h"
#include "drivers/serial/uart.h"

struct queue {
	struct uart uart;
	bool is_dead;     /* there is no UART, or it has stopped; bytes are discarded */
	bool is_unpaced;  /* the UART waits only for the host, so there is no buffer */
	bool has_console; /* and QEMU's virtio console has taken over from it */
	uint8_t *bytes;
	uint64_t size;       /* a power of two */
	uint64_t head, tail; /* totals put and sent */

	/* A frame that tells the host how much is queued, sent between two others now and then. */
	struct wire_options options;
	uint8_t progress[WIRE_PROGRESS_SIZE];
	size_t progress_size, progress_sent;
	uint64_t progress_at; /* `tail` at the last */
};

/* Returns NULL, or why the queue is dead. */
const char *queue_start(struct queue *queue, const struct plan *plan);

/* A wire_sink. Waits for the UART only if the queue is full. */
void queue_put(void *context, const uint8_t *bytes, size_t size);

/* Sends what the UART has room for. Returns the nanoseconds until it has more, or 0 when empty. */
uint64_t queue_pump(struct queue *queue);

/* Waits until at most `left` bytes are queued. */
void queue_drain(struct queue *queue, uint64_t left);
