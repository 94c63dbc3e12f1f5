/* The host's side of the messages in common/target/protocol.h. */
#pragma once

#include <stdio.h>

#include "common/target/tunnel.h"

struct client {
	struct tunnel tunnel;
	const uint8_t *payload;
	struct payload_sizes sizes;
	struct piece *pieces; /* an array of array.h, which the caller frees */

	uint64_t run_number;
	uint64_t offered, sent; /* bytes of the payload so far */
	uint64_t lost;          /* bytes at the stream's end that the target had no room for */
};

/*
 * Cuts the payload, whose plan is sound, into pieces. Each file starts a piece, so that it is cut
 * the same way wherever it lies. This takes a while, so do it before the tunnel is opened.
 */
void client_prepare(struct client *client);

/* Call these in order. Each returns NULL, or what went wrong. */
const char *client_send_run(struct client *client);
const char *client_start_run(struct client *client);
const char *client_receive_stream(struct client *client, FILE *stream);
