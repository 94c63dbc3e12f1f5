#include "tests/unit/scripted_host.h"

#include <stdlib.h>
#include <string.h>

struct script script;

static struct carrier host_end, target_end;

static bool read_tape(struct carrier *self, void *bytes, size_t size)
{
	struct tape *tape = self == &host_end ? &script.to_host : &script.to_target;

	if (size > tape->size - tape->position)
		return false;
	memcpy(bytes, tape->bytes + tape->position, size);
	tape->position += size;
	return true;
}

static bool write_tape(struct carrier *self, const void *bytes, size_t size)
{
	struct tape *tape = self == &host_end ? &script.to_target : &script.to_host;

	if (size > SCRIPT_SIZE - tape->size)
		return false;
	memcpy(tape->bytes + tape->size, bytes, size);
	tape->size += size;
	return true;
}

static void *allocate(size_t size)
{
	return size <= SCRIPT_MAX_RUN ? malloc(size) : NULL;
}

static void release(void *memory, size_t size)
{
	(void)size;
	free(memory);
}

/* The stream is the start of the payload. */
static const char *run(const struct payload *payload, struct run_stream *stream)
{
	memcpy(script.ran, payload->bytes, payload->sizes.plan + payload->sizes.kernel);
	*stream = (struct run_stream){script.ran, SCRIPT_STREAM, 0};
	return NULL;
}

void script_boot(void)
{
	static uint64_t cache[SCRIPT_CACHE / sizeof(uint64_t)];

	host_end = target_end = (struct carrier){read_tape, write_tape};
	script.service = (struct service){.allocate = allocate, .release = release, .run = run};
	memset(script.service.key, 1, KEY_SIZE);
	piece_cache_start(&script.service.cache, cache, sizeof(cache));
}

void script_begin(uint8_t host_key, uint8_t target_nonce)
{
	struct hello hello = {.greeting = TARGET_GREETING};
	struct welcome welcome = {0};
	uint8_t key[KEY_SIZE];

	memset(key, host_key, KEY_SIZE);
	memset(welcome.target_nonce, target_nonce, NONCE_SIZE);
	tunnel_name_key(script.service.key, welcome.key_id);
	script.to_target.size = 0;
	write_tape(&host_end, &hello, sizeof(hello));
	tunnel_join(&script.host, &host_end, key, &welcome);
}

const char *script_play(uint8_t target_nonce)
{
	uint8_t nonce[NONCE_SIZE];

	memset(nonce, target_nonce, NONCE_SIZE);
	script.to_target.position = script.to_host.size = 0;
	script.to_host.position = sizeof(struct welcome);
	return service_serve(&script.service, &target_end, nonce);
}
