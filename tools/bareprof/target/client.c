/* Sends the pieces that the target lacks, and takes the stream that it sends back. */
#include "tools/bareprof/target/client.h"

#include <bearssl.h>

#include "common/plan.h"
#include "tools/lib/array.h"
#include "tools/lib/intern.h"

#define GONE       "it hung up or stopped reading"
#define UNEXPECTED "it sent a message out of order, or of the wrong size"

static void add_bounds(uint64_t **bounds, struct plan_span span)
{
	if (span.size < PLAN_PAGE / 2)
		return;
	arrput(*bounds, span.offset);
	arrput(*bounds, span.offset + span.size);
}

static int compare_bounds(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t *find_bounds(const struct client *client)
{
	const struct plan *plan = (const struct plan *)client->payload;
	const struct plan_file *files = plan_at(plan, plan->files);
	uint64_t *bounds = NULL;

	arrput(bounds, client->sizes.plan);
	arrput(bounds, client->sizes.plan + client->sizes.kernel);
	add_bounds(&bounds, plan->kernel.unwind);
	add_bounds(&bounds, plan->vdso.data);
	add_bounds(&bounds, plan->input);
	for (size_t i = 0; i < plan->files.size / sizeof(*files); i++) {
		add_bounds(&bounds, files[i].data);
		add_bounds(&bounds, files[i].image.unwind);
	}
	ARRAY_SORT(bounds, compare_bounds);
	return bounds;
}

static struct piece describe(const uint8_t *bytes, uint64_t size)
{
	struct piece piece = {.size = size};
	br_sha256_context hash;

	br_sha256_init(&hash);
	br_sha256_update(&hash, bytes, size);
	br_sha256_out(&hash, piece.digest);
	return piece;
}

void client_prepare(struct client *client)
{
	uint64_t *bounds = find_bounds(client), at = 0;

	ARRAY_FOREACH(bound, bounds)
		for (; at < *bound; at += arrlast(client->pieces).size)
			arrput(client->pieces, describe(client->payload + at,
							min_u64(*bound - at, MAX_MESSAGE_DATA)));
	arrfree(bounds);
}

static const char *send(struct client *client, enum message_kind kind, const void *data,
			size_t size)
{
	return tunnel_send(&client->tunnel, kind, data, size) ? NULL : GONE;
}

static const char *receive(struct client *client)
{
	const struct message *message = &client->tunnel.message;
	const char *problem = tunnel_receive(&client->tunnel);

	if (problem || message->kind != MESSAGE_REFUSAL)
		return problem;
	problem = intern_format("%.*s", (int)message->size, (const char *)message->bytes);
	send(client, MESSAGE_BYE, NULL, 0);
	return problem;
}

static const char *check(const struct message *message, enum message_kind kind, size_t size)
{
	return message->kind == kind && message->size == size ? NULL : UNEXPECTED;
}

static const char *offer(struct client *client, const struct piece *pieces, size_t count)
{
	uint8_t is_wanted[MAX_OFFERED];
	const char *problem = send(client, MESSAGE_OFFER, pieces, count * sizeof(*pieces))
				      ?: receive(client)
				      ?: check(&client->tunnel.message, MESSAGE_WANTED, count);

	memcpy(is_wanted, client->tunnel.message.bytes, count);
	for (size_t i = 0; !problem && i < count; client->offered += pieces[i++].size) {
		if (!is_wanted[i])
			continue;
		problem = send(client, MESSAGE_PIECE, client->payload + client->offered,
			       pieces[i].size);
		client->sent += pieces[i].size;
	}
	return problem;
}

const char *client_send_run(struct client *client)
{
	const struct message *message = &client->tunnel.message;
	size_t count = arrlenu(client->pieces);
	const char *problem = send(client, MESSAGE_BEGIN, &client->sizes, sizeof(client->sizes))
				      ?: receive(client)
				      ?: check(message, MESSAGE_READY, sizeof(message->number));

	client->run_number = problem ? 0 : message->number;
	for (size_t first = 0; !problem && first < count; first += MAX_OFFERED)
		problem =
			offer(client, client->pieces + first, min_u64(count - first, MAX_OFFERED));
	return problem;
}

const char *client_start_run(struct client *client)
{
	const char *problem = send(client, MESSAGE_RUN, NULL, 0) ?: receive(client);

	return problem ?: check(&client->tunnel.message, MESSAGE_STARTED, 0);
}

const char *client_receive_stream(struct client *client, FILE *stream)
{
	const struct message *message = &client->tunnel.message;
	const char *problem;

	while (!(problem = receive(client)) && message->kind == MESSAGE_STREAM)
		if (fwrite(message->bytes, 1, message->size, stream) != message->size)
			return "this host has no room for the results";
	problem = problem ?: check(message, MESSAGE_END, sizeof(message->number));
	if (problem)
		return problem;
	client->lost = message->number;
	send(client, MESSAGE_BYE, NULL, 0);
	return NULL;
}
