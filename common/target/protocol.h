/*
 * What a host and a target say to each other. docs/internals/target-protocol.md has the order of
 * the messages. Numbers are little-endian. Any change here needs a new TARGET_GREETING.
 */
#pragma once

#include "common/base.h"

#define TARGET_GREETING     "Bareprf1"
#define TARGET_FILE         "target.key" /* holds struct target_settings, in the stick's folder */
#define TARGET_DEFAULT_PORT 7486
#define TARGET_DEFAULT_BAUD 115200
#define WAKING_MS           100 /* of zeros before a serial hello; longer than any timer tick */

#define KEY_SIZE    32
#define KEY_ID_SIZE 8
#define NONCE_SIZE  32
#define TAG_SIZE    16
#define DIGEST_SIZE 32

#define MAX_MESSAGE_DATA (32 * KIB)
#define MAX_OFFERED      512
#define MAX_KERNEL_FILE  (64 * MIB)

struct target_settings {
	char greeting[sizeof(TARGET_GREETING) - 1];
	uint8_t key[KEY_SIZE];
	uint32_t port, baud;
};

/* These two open a connection, and are the only bytes that travel in the clear. */
struct hello {
	char greeting[sizeof(TARGET_GREETING) - 1];
	uint8_t nonce[NONCE_SIZE];
};

struct welcome {
	uint8_t host_nonce[NONCE_SIZE], target_nonce[NONCE_SIZE];
	uint8_t key_id[KEY_ID_SIZE];
};

enum message_kind {
	MESSAGE_BEGIN = 1, /* host: `sizes` */
	MESSAGE_READY,     /* target: `number`, which counts the runs of this boot from 1 */
	MESSAGE_OFFER,     /* host: `pieces`, the next ones of the payload */
	MESSAGE_WANTED,    /* target: `bytes`, one for each piece, 1 if it is not in the cache */
	MESSAGE_PIECE,     /* host: `bytes`, the next wanted piece */
	MESSAGE_RUN,       /* host: nothing */
	MESSAGE_STARTED,   /* target: nothing */
	MESSAGE_STREAM,    /* target: `bytes`, the next of the kernel's stream */
	MESSAGE_END,     /* target: `number`, the bytes of the stream that did not fit in memory */
	MESSAGE_REFUSAL, /* target: `bytes`, a text without a NUL, instead of any other answer */
	MESSAGE_BYE,     /* host: nothing; the last answer has arrived */
};

/* The payload of a run is its plan, followed by the kernel's file. */
struct payload_sizes {
	uint64_t plan, kernel;
};

struct piece {
	uint8_t digest[DIGEST_SIZE]; /* SHA-256 */
	uint64_t size;               /* from 1 to MAX_MESSAGE_DATA */
};

struct message {
	uint64_t size; /* of the data, which follows `kind`; authenticated, but not encrypted */
	uint8_t tag[TAG_SIZE];
	uint64_t kind;
	union {
		uint8_t bytes[MAX_MESSAGE_DATA];
		uint64_t number;
		struct payload_sizes sizes;
		struct piece pieces[MAX_OFFERED];
	};
};

_Static_assert(sizeof(struct message) == 32 + MAX_MESSAGE_DATA, "a message has no padding");
