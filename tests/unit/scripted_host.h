/* Writes down what a host would send, and plays it to the target's service, which is real. */
#pragma once

#include "common/target/service.h"

#define SCRIPT_SIZE    (512 * KIB)
#define SCRIPT_CACHE   MIN_CACHE_SIZE
#define SCRIPT_MAX_RUN (256 * KIB) /* the most that the target can allocate */
#define SCRIPT_STREAM  (MAX_MESSAGE_DATA + 5)

struct tape {
	uint8_t bytes[SCRIPT_SIZE];
	size_t size, position;
};

extern struct script {
	struct tape to_target, to_host;
	struct tunnel host; /* sends to one tape, and receives from the other */
	struct service service;
	uint8_t ran[SCRIPT_MAX_RUN]; /* the payload of the last run */
} script;

/* Starts the target afresh. Every byte of its key is 1. */
void script_boot(void);

/* Empties the tapes and writes a hello. Each argument is every byte of a key or a nonce. */
void script_begin(uint8_t host_key, uint8_t target_nonce);

/* Plays the tape to the target from its start, and returns what the service does. */
const char *script_play(uint8_t target_nonce);
