/*
 * Feeds the target's parser. Bytes from a stranger must run nothing. With the key, any sequence of
 * messages must leave memory intact.
 */
#include <stdlib.h>
#include <string.h>

#include "common/plan.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/scripted_host.h"

static void play_stranger(const uint8_t *data, size_t size, bool says_hello)
{
	if (!says_hello)
		script.to_target.size = 0;
	script.host.carrier->write(script.host.carrier, data, size);
	if (!script_play(0) || script.service.runs)
		abort();
}

/* Pieces of up to 64 KiB, whose digests often repeat. */
static void send_offer(const uint8_t *data, size_t count)
{
	struct piece pieces[UINT8_MAX] = {0};

	for (size_t i = 0; i < count; i++)
		pieces[i] = (struct piece){.digest = {data[i]}, .size = data[i] * 256U};
	tunnel_send(&script.host, MESSAGE_OFFER, pieces, count * sizeof(*pieces));
}

/* A message is a kind, a length and its data. Kinds from 16 stand for well-formed messages. */
static void play_key_holder(const uint8_t *data, size_t size)
{
	static const uint8_t zeros[MAX_MESSAGE_DATA];

	for (size_t at = 0, taken; at + 2 <= size; at += 2 + taken) {
		uint8_t kind = data[at] % 19, length = data[at + 1];
		struct payload_sizes sizes = {length / 4 * (uint64_t)PLAN_PAGE, length % 4 * 256U};

		taken = kind <= 16 ? min_u64(length, size - at - 2) : 0;
		if (kind < 16)
			tunnel_send(&script.host, kind, data + at + 2, taken);
		else if (kind == 16)
			send_offer(data + at + 2, taken);
		else if (kind == 17)
			tunnel_send(&script.host, MESSAGE_BEGIN, &sizes, sizeof(sizes));
		else
			tunnel_send(&script.host, MESSAGE_PIECE, zeros,
				    min_u64(length * 256U, sizeof(zeros)));
	}
	script_play(0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	script_boot();
	script_begin(1, 0);
	if (data[0] % 4 < 2)
		play_stranger(data + 1, size - 1, data[0] % 2);
	else
		play_key_holder(data + 1, size - 1);
	return 0;
}
