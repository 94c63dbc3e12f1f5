/*
 * The ring buffer that takes samples out of one CPU's NMI handler. It has one writer, one reader at
 * a time, and no lock. A sample that starts near the end continues in spare bytes after it, so none
 * is ever split.
 */
#pragma once

#include <stdatomic.h>

#include "common/sample.h"

#define RING_MIN_SIZE (256 * KIB)
#define RING_BATCH    (16 * KIB) /* the worker leaves this much room below the watermark */
#define CACHE_LINE    64

/* The reader moves the tail once for a whole batch, so both ends can share a cache line. */
struct ring {
	_Atomic uint64_t head; /* bytes written; advanced only by the writer */
	_Atomic uint64_t tail; /* bytes read; advanced only by the reader */
	uint8_t *bytes;
	uint32_t mask;      /* the size, less 1 */
	uint32_t watermark; /* the writer calls for a reader once the ring holds this much */
};

/* `size` is a power of two from RING_MIN_SIZE up. `bytes` has SAMPLE_MAX_SIZE more than that. */
static inline void ring_start(struct ring *ring, uint8_t *bytes, uint32_t size)
{
	ring->bytes = bytes;
	ring->mask = size - 1;
	ring->watermark = (uint32_t)(size - RING_MIN_SIZE + RING_BATCH);
}

static inline uint64_t ring_used(const struct ring *ring)
{
	return atomic_load_explicit(&ring->head, memory_order_acquire) -
	       atomic_load_explicit(&ring->tail, memory_order_acquire);
}

static inline bool ring_needs_reader(const struct ring *ring)
{
	return ring_used(ring) >= ring->watermark;
}

static inline bool ring_is_full(const struct ring *ring)
{
	return ring_used(ring) + SAMPLE_MAX_SIZE > ring->mask;
}

/* Where the writer puts its next sample. The room is free only if the ring is not full. */
static inline struct sample *ring_reserve(struct ring *ring)
{
	return (struct sample *)&ring
		->bytes[atomic_load_explicit(&ring->head, memory_order_relaxed) & ring->mask];
}

/* The same, unless the ring needs a reader. It is shorter than those two calls. */
static inline bool ring_try_reserve(struct ring *ring, struct sample **sample)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);

	*sample = (struct sample *)&ring->bytes[head & ring->mask];
	return head - atomic_load_explicit(&ring->tail, memory_order_acquire) < ring->watermark;
}

static inline void ring_commit(struct ring *ring, size_t size)
{
	atomic_store_explicit(&ring->head,
			      atomic_load_explicit(&ring->head, memory_order_relaxed) + size,
			      memory_order_release);
}

/* Passes on the samples that start before `end`, oldest first, and frees their room. */
ALWAYS_INLINE void ring_drain(struct ring *ring, uint64_t end,
			      void (*take)(void *context, struct sample *sample), void *context)
{
	uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed), mask = ring->mask;
	uint8_t *bytes = ring->bytes;

	while (tail < end) {
		struct sample *sample = (struct sample *)&bytes[tail & mask];

		tail += sample_size(sample);
		take(context, sample);
	}
	atomic_store_explicit(&ring->tail, tail, memory_order_release);
}
