/* Takes a run's payload from the host and from the cache, runs it, and sends its stream back. */
#include "common/target/service.h"

#include <string.h>

#include "common/plan.h"

#define HOST_IS_GONE "the host stopped reading"
#define UNEXPECTED   "a message was out of order, or of the wrong size"

static const char *send(struct tunnel *tunnel, enum message_kind kind, const void *data,
			size_t size)
{
	return tunnel_send(tunnel, kind, data, size) ? NULL : HOST_IS_GONE;
}

static const char *expect(struct tunnel *tunnel, enum message_kind kind, size_t size)
{
	const struct message *message = &tunnel->message;

	return tunnel_receive(tunnel)
		       ?: (message->kind == kind && message->size == size ? NULL : UNEXPECTED);
}

/* Hanging up before the host has answered could discard the text on its way. */
static const char *refuse(struct tunnel *tunnel, const char *reason)
{
	if (tunnel_send(tunnel, MESSAGE_REFUSAL, reason, strlen(reason)))
		expect(tunnel, MESSAGE_BYE, 0);
	return reason;
}

struct offer {
	size_t count;
	struct piece pieces[MAX_OFFERED];
	uint8_t is_wanted[MAX_OFFERED];
};

static const char *receive_offer(struct tunnel *tunnel, struct offer *offer, uint64_t room)
{
	const struct message *message = &tunnel->message;
	const char *problem = tunnel_receive(tunnel);

	if (problem)
		return problem;
	if (message->kind != MESSAGE_OFFER || !message->size ||
	    message->size > sizeof(offer->pieces) || message->size % sizeof(struct piece))
		return UNEXPECTED;
	offer->count = message->size / sizeof(struct piece);
	memcpy(offer->pieces, message->pieces, message->size);
	for (size_t i = 0; i < offer->count; room -= offer->pieces[i++].size)
		if (!offer->pieces[i].size ||
		    offer->pieces[i].size > min_u64(room, MAX_MESSAGE_DATA))
			return "a piece did not fit in the run";
	return NULL;
}

static const char *take_from_cache(struct service *service, struct offer *offer, uint8_t *to)
{
	for (size_t i = 0; i < offer->count; to += offer->pieces[i++].size) {
		const void *known = piece_cache_find(&service->cache, &offer->pieces[i]);

		offer->is_wanted[i] = !known;
		if (known)
			memcpy(to, known, offer->pieces[i].size);
	}
	return send(&service->tunnel, MESSAGE_WANTED, offer->is_wanted, offer->count);
}

/* Digests are not checked: whoever can send a piece can run any code anyway. */
static const char *take_from_host(struct service *service, const struct offer *offer, uint8_t **to)
{
	for (size_t i = 0; i < offer->count; *to += offer->pieces[i++].size) {
		const struct piece *piece = &offer->pieces[i];

		if (!offer->is_wanted[i])
			continue;
		const char *problem = expect(&service->tunnel, MESSAGE_PIECE, piece->size);

		if (problem)
			return problem;
		memcpy(*to, service->tunnel.message.bytes, piece->size);
		piece_cache_add(&service->cache, piece, *to);
	}
	return NULL;
}

static const char *receive_payload(struct service *service, uint8_t *next, const uint8_t *end)
{
	static struct offer offer;
	uint64_t number = service->runs + 1;
	const char *problem = send(&service->tunnel, MESSAGE_READY, &number, sizeof(number));

	while (!problem && next < end)
		problem = receive_offer(&service->tunnel, &offer, (uint64_t)(end - next))
				  ?: take_from_cache(service, &offer, next)
				  ?: take_from_host(service, &offer, &next);
	return problem ?: expect(&service->tunnel, MESSAGE_RUN, 0);
}

/* MESSAGE_STARTED carries TCP's last acknowledgement, without which a host gives up a long run. */
static const char *run_and_answer(struct service *service, const struct payload *payload)
{
	struct tunnel *tunnel = &service->tunnel;
	struct run_stream stream = {0};

	if (!tunnel_send(tunnel, MESSAGE_STARTED, NULL, 0))
		return HOST_IS_GONE;
	service->runs++;
	const char *problem = service->run(payload, &stream);

	if (problem)
		return refuse(tunnel, problem);
	for (uint64_t sent = 0; !problem && sent < stream.size; sent += MAX_MESSAGE_DATA)
		problem = send(tunnel, MESSAGE_STREAM, stream.bytes + sent,
			       min_u64(stream.size - sent, MAX_MESSAGE_DATA));
	problem = problem ?: send(tunnel, MESSAGE_END, &stream.lost, sizeof(stream.lost));
	return problem ?: expect(tunnel, MESSAGE_BYE, 0);
}

static bool are_sound(struct payload_sizes sizes)
{
	return sizes.plan && sizes.plan < 4 * GIB && sizes.plan % PLAN_PAGE == 0 && sizes.kernel &&
	       sizes.kernel <= MAX_KERNEL_FILE;
}

const char *service_serve(struct service *service, struct carrier *carrier,
			  const uint8_t nonce[NONCE_SIZE])
{
	struct tunnel *tunnel = &service->tunnel;

	if (!tunnel_accept(tunnel, carrier, service->key, nonce))
		return "a caller was no host of this version";
	const char *problem = expect(tunnel, MESSAGE_BEGIN, sizeof(struct payload_sizes));

	if (problem)
		return problem;
	struct payload payload = {.sizes = tunnel->message.sizes};
	uint64_t size = payload.sizes.plan + payload.sizes.kernel;

	if (!are_sound(payload.sizes))
		return refuse(tunnel, "the sizes of the plan and the kernel are out of range");
	payload.bytes = service->allocate(size);
	if (!payload.bytes)
		return refuse(tunnel, "the run's files do not fit in its free memory below 4 GiB");
	problem = receive_payload(service, payload.bytes, payload.bytes + size)
			  ?: run_and_answer(service, &payload);
	service->release(payload.bytes, size);
	return problem;
}
