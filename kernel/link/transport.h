/*
 * A transport is a device that carries the stream to the host, and perhaps the host's requests
 * back. A direct transport takes each frame as it is made, and several can do so side by side. The
 * one transport that may be slower than the kernel is fed from the queue instead. Calls need the
 * link's lock.
 */
#pragma once

#include "common/plan.h"

struct transport {
	/* Returns NULL, or why the device cannot be used. It sets the last three fields. */
	const char *(*open)(struct transport *self, const struct plan *plan);

	/* Sends as many bytes as the device has room for, and returns how many that was. */
	size_t (*send)(const uint8_t *bytes, size_t size);

	/* Takes a byte from the host, if one waits. NULL if the device only sends. */
	bool (*receive)(uint8_t *byte);

	/* Only the live transport needs these two. */
	bool (*is_drained)(void); /* whether the last byte has left */
	void (*listen)(void);     /* makes bytes from the host interrupt this CPU */

	/* A transport that replaces a direct one opens only once the stream is this long. */
	struct transport *replaces;
	uint64_t opens_after;

	bool is_open, is_direct;
	uint32_t burst_size; /* the most bytes that `send` takes at once */
	uint32_t bytes_per_second;
};

/* Boot only. Sets `*live` to the transport that the host listens to. Returns NULL or its problem.
 */
const char *transports_start(const struct plan *plan, const struct transport **live);

/* Gives a frame to every direct transport. */
void transports_send(const uint8_t *frame, size_t size);

/* Takes a byte from the host through any open transport, even one that has been replaced. */
bool transports_receive(uint8_t *byte);
