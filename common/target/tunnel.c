/* The handshake, and the sealing of messages. All the cryptography is BearSSL's. */
#include "common/target/tunnel.h"

#include <bearssl.h>
#include <string.h>

#define HEADER_SIZE offsetof(struct message, bytes)
#define IV_SIZE     12

static void derive(const uint8_t *key, const struct welcome *salt, const char *purpose, void *out,
		   size_t size)
{
	br_hkdf_context context;

	br_hkdf_init(&context, &br_sha256_vtable, salt, sizeof(*salt));
	br_hkdf_inject(&context, key, KEY_SIZE);
	br_hkdf_flip(&context);
	br_hkdf_produce(&context, purpose, strlen(purpose), out, size);
}

void tunnel_name_key(const uint8_t key[KEY_SIZE], uint8_t id[KEY_ID_SIZE])
{
	derive(key, &(struct welcome){0}, "key id", id, KEY_ID_SIZE);
}

void tunnel_join(struct tunnel *tunnel, struct carrier *carrier, const uint8_t key[KEY_SIZE],
		 const struct welcome *welcome)
{
	tunnel->carrier = carrier;
	tunnel->is_host = true;
	tunnel->from_host.sequence = tunnel->from_target.sequence = 0;
	derive(key, welcome, TARGET_GREETING " from host", tunnel->from_host.key, KEY_SIZE);
	derive(key, welcome, TARGET_GREETING " from target", tunnel->from_target.key, KEY_SIZE);
}

/* The first byte is read alone, so that noise on a serial line seldom takes a hello with it. */
bool tunnel_accept(struct tunnel *tunnel, struct carrier *carrier, const uint8_t key[KEY_SIZE],
		   const uint8_t nonce[NONCE_SIZE])
{
	struct hello hello;
	struct welcome welcome;

	if (!carrier->read(carrier, &hello, 1) || hello.greeting[0] != TARGET_GREETING[0] ||
	    !carrier->read(carrier, (char *)&hello + 1, sizeof(hello) - 1) ||
	    memcmp(hello.greeting, TARGET_GREETING, sizeof(hello.greeting)) != 0)
		return false;
	memcpy(welcome.host_nonce, hello.nonce, NONCE_SIZE);
	memcpy(welcome.target_nonce, nonce, NONCE_SIZE);
	tunnel_name_key(key, welcome.key_id);
	tunnel_join(tunnel, carrier, key, &welcome);
	tunnel->is_host = false;
	return carrier->write(carrier, &welcome, sizeof(welcome));
}

bool tunnel_greet(struct carrier *carrier, const uint8_t nonce[NONCE_SIZE], struct welcome *welcome)
{
	struct hello hello = {.greeting = TARGET_GREETING};
	uint8_t *window = (uint8_t *)welcome;

	memcpy(hello.nonce, nonce, NONCE_SIZE);
	if (!carrier->write(carrier, &hello, sizeof(hello)) ||
	    !carrier->read(carrier, welcome, sizeof(*welcome)))
		return false;
	while (memcmp(welcome->host_nonce, nonce, NONCE_SIZE) != 0) {
		memmove(window, window + 1, sizeof(*welcome) - 1);
		if (!carrier->read(carrier, window + sizeof(*welcome) - 1, 1))
			return false;
	}
	return true;
}

/* Encrypts or decrypts the kind and the data in place, and computes the tag. */
static void transform(struct tunnel *tunnel, bool is_sending, uint8_t tag[TAG_SIZE])
{
	struct direction *direction =
		is_sending == tunnel->is_host ? &tunnel->from_host : &tunnel->from_target;
	struct message *message = &tunnel->message;
	uint8_t iv[IV_SIZE] = {0};

	memcpy(iv, &direction->sequence, sizeof(direction->sequence));
	direction->sequence++;
	br_poly1305_ctmulq_run(direction->key, iv, (char *)message + offsetof(struct message, kind),
			       sizeof(message->kind) + message->size, &message->size,
			       sizeof(message->size), tag, br_chacha20_sse2_run, is_sending);
}

bool tunnel_send(struct tunnel *tunnel, enum message_kind kind, const void *data, size_t size)
{
	struct message *message = &tunnel->message;

	message->size = size;
	message->kind = kind;
	if (size)
		memcpy(message->bytes, data, size);
	transform(tunnel, true, message->tag);
	return tunnel->carrier->write(tunnel->carrier, message, HEADER_SIZE + size);
}

/* This takes the same time wherever the tags differ. */
static bool tags_match(const uint8_t *one, const uint8_t *other)
{
	volatile uint8_t difference = 0;

	for (size_t i = 0; i < TAG_SIZE; i++)
		difference |= one[i] ^ other[i];
	return !difference;
}

const char *tunnel_receive(struct tunnel *tunnel)
{
	struct carrier *carrier = tunnel->carrier;
	struct message *message = &tunnel->message;
	uint8_t tag[TAG_SIZE];

	if (!carrier->read(carrier, message, HEADER_SIZE))
		return "the other side hung up or fell silent";
	if (message->size > MAX_MESSAGE_DATA)
		return "a message was too large";
	if (message->size && !carrier->read(carrier, message->bytes, message->size))
		return "a message was cut short";
	transform(tunnel, false, tag);
	return tags_match(tag, message->tag) ? NULL
					     : "a message was damaged, replayed or for another key";
}
