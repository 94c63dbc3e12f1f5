/* Bytes that wait for a transport that is slower than the kernel. The link's lock guards them. */
#pragma once

#include "common/wire/wire.h"
#include "kernel/link/transport.h"

#define PROGRESS_STEP (16 * KIB) /* the bytes sent between two reports of how many are left */

struct queue {
	const struct transport *transport;
	bool is_dead;        /* the transport is absent or has stopped, so bytes are discarded */
	uint8_t *bytes;      /* NULL if the transport is direct; the queue then stays empty */
	uint64_t size;       /* a power of two */
	uint64_t head, tail; /* how many bytes have been put in, and how many sent */

	/* A progress frame tells the host how much is still queued. It goes ahead of the queue. */
	struct wire_options options;
	uint8_t progress[WIRE_PROGRESS_SIZE];
	size_t progress_size, progress_sent;
	uint64_t progress_at; /* the value of `tail` when the last one was made */
};

/* Opens the transports. Returns NULL, or why the queue is dead. */
const char *queue_start(struct queue *queue, const struct plan *plan);

/* The encoder's wire_sink: passes a frame to all transports. Waits if the queue is full. */
void queue_put(void *context, const uint8_t *bytes, size_t size);

/* Sends what the transport can take. Returns the nanoseconds until it takes more, or 0 if empty. */
uint64_t queue_pump(struct queue *queue);

/* Waits until at most `left` bytes are queued. */
void queue_drain(struct queue *queue, uint64_t left);
