/*
 * The ring buffer that takes samples out of one CPU's NMI handler. It has one writer, one reader at
 * a time, and no lock. A sample that starts near the end continues in spare bytes after it, so none
 * is ever split.
 */
#pragma once

#include <stdatomic.h>

#include "common/sample.h"

#define RING_SIZE      (256 * KIB)
#define RING_WATERMARK (16 * KIB)
#define CACHE_LINE     64

struct ring {
	_Alignas(CACHE_LINE) _Atomic uint64_t head; /* bytes written; advanced only by the writer */
	_Alignas(CACHE_LINE) _Atomic uint64_t tail; /* bytes read; advanced only by the reader */
	_Alignas(CACHE_LINE) uint8_t bytes[RING_SIZE + SAMPLE_MAX_SIZE];
};

static inline uint64_t ring_used(const struct ring *ring)
{
	return atomic_load_explicit(&ring->head, memory_order_acquire) -
	       atomic_load_explicit(&ring->tail, memory_order_acquire);
}

static inline bool ring_is_full(const struct ring *ring)
{
	return ring_used(ring) > RING_SIZE - SAMPLE_MAX_SIZE;
}

/* Where the writer puts its next sample. The room is free only if the ring is not full. */
static inline struct sample *ring_reserve(struct ring *ring)
{
	return (struct sample *)&ring
		->bytes[atomic_load_explicit(&ring->head, memory_order_relaxed) % RING_SIZE];
}

static inline void ring_commit(struct ring *ring, size_t size)
{
	atomic_store_explicit(&ring->head,
			      atomic_load_explicit(&ring->head, memory_order_relaxed) + size,
			      memory_order_release);
}

/* Passes on the samples that are in the ring now, oldest first, and frees their room. */
ALWAYS_INLINE void ring_drain(struct ring *ring, void (*take)(void *context, struct sample *sample),
			      void *context)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
	uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);

	while (tail != head) {
		struct sample *sample = (struct sample *)&ring->bytes[tail % RING_SIZE];

		tail += sample_size(sample);
		take(context, sample);
	}
	atomic_store_explicit(&ring->tail, tail, memory_order_release);
}
