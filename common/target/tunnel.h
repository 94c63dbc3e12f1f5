/*
 * Messages that are encrypted, authenticated and in order, between two holders of one key. Each
 * connection derives a key for each direction from both sides' nonces, by HKDF-SHA-256. A message
 * is sealed by ChaCha20-Poly1305 with its sequence number, so it is valid in one place only.
 * After any failure the tunnel must not be used again.
 */
#pragma once

#include "common/target/protocol.h"

/* A TCP connection or a serial line. Each call moves all the bytes, or fails within a deadline. */
struct carrier {
	bool (*read)(struct carrier *self, void *bytes, size_t size);
	bool (*write)(struct carrier *self, const void *bytes, size_t size);
};

struct direction {
	uint8_t key[KEY_SIZE];
	uint64_t sequence;
};

struct tunnel {
	struct carrier *carrier;
	struct direction from_host, from_target;
	bool is_host;
	struct message message; /* the last one received, until the next is sent */
};

/* A public name for a key, by which a host finds its own copy. */
void tunnel_name_key(const uint8_t key[KEY_SIZE], uint8_t id[KEY_ID_SIZE]);

/* The target's side: waits for a hello and answers it. `nonce` must never have been used. */
bool tunnel_accept(struct tunnel *tunnel, struct carrier *carrier, const uint8_t key[KEY_SIZE],
		   const uint8_t nonce[NONCE_SIZE]);

/* The host's side: sends a hello with a fresh `nonce`, and skips all that precedes its answer. */
bool tunnel_greet(struct carrier *carrier, const uint8_t nonce[NONCE_SIZE],
		  struct welcome *welcome);
void tunnel_join(struct tunnel *tunnel, struct carrier *carrier, const uint8_t key[KEY_SIZE],
		 const struct welcome *welcome);

/* `size` is at most MAX_MESSAGE_DATA, and `data` lies outside the tunnel. */
bool tunnel_send(struct tunnel *tunnel, enum message_kind kind, const void *data, size_t size);

/* Returns NULL with an authentic message in tunnel->message, or else what went wrong. */
const char *tunnel_receive(struct tunnel *tunnel);
